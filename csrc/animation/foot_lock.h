#pragma once

#include <array>
#include <optional>
#include <vector>

#include "animation/easing.h"
#include "animation/placement.h"

namespace ardy {

// Holds planted feet still and keeps feet out of the floor, one frame at a time, by bending the legs.
class FootLock {
 public:
  // `body` must outlive this.
  explicit FootLock(const Figure& figure);

  // With `release_in`, both feet return to where `pose` has them within that many frames.
  void apply(Pose& pose, std::optional<int> release_in);
  // For when the next frame that it sees may not follow the last.
  void forget_contacts() { last_contacts_ = {}; }
  void move(const Placement& placement);
  void state(auto& archive) { archive(last_places_, last_contacts_, offsets_, held_frames_); }

 private:
  void hold(int side, const Pose& pose, std::optional<int> release_in);
  void bend_leg(int side, Pose& pose);

  const Figure& figure_;
  std::array<float, kContacts> floor_{};  // each contact joint's height when standing
  std::array<Place, kContacts> last_places_;
  std::array<bool, kContacts> last_contacts_{};
  std::array<Easing, 2> offsets_;
  std::array<int, 2> held_frames_{};
  std::vector<Vec3> positions_;  // from the root
};

}  // namespace ardy
