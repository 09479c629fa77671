#pragma once

#include <optional>

#include "animation/constraints.h"
#include "animation/foot_lock.h"
#include "animation/inertialiser.h"

namespace ardy {

// Tidies generated frames in order: takes the body the last centimetres to its goals, then locks the feet.
// A frame that has been tidied never changes again. Does not allocate.
class Cleanup {
 public:
  // How long before a moment's goal the body starts to be eased onto it.
  static constexpr int kLookAhead = 6;

  // `body` must outlive this.
  explicit Cleanup(const Figure& figure);

  // The frame, from `frame` on, whose generated pose `apply` would like to see.
  static std::optional<Frame> next_moment(const ConstraintSet& constraints, Frame frame) {
    return constraints.next_moment(frame, frame + kLookAhead + 1);
  }

  // `at_moment` is the generated pose at `next_moment`, or null if there is none. It may be `pose` itself.
  void apply(const ConstraintSet& constraints, Frame frame, const Pose* at_moment, Pose& pose);
  // In place of `apply`, to stop without a jump: the corrections are gone when `frames` has counted down
  // to 1.
  void let_go(int frames, Pose& pose);
  void move(const Placement& placement);
  void state(auto& archive) { archive(offset_, feet_); }

 private:
  // Bends `solved_` until it meets `goal_`. True if that decides where a foot goes.
  bool solve();
  void place_joint(int joint);

  const Figure& figure_;
  FrameGoal goal_;
  Pose solved_;
  std::vector<Vec3> positions_;
  Inertialiser offset_;
  FootLock feet_;
};

}  // namespace ardy
