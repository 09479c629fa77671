#pragma once

#include <vector>

#include "animation/easing.h"
#include "animation/pose.h"

namespace ardy {

// An easing correction to a whole pose: to its root, its heading and each joint's world rotation.
class Inertialiser {
 public:
  explicit Inertialiser(int joints) : channels_(joints + 2) {}

  // Inertialisation: takes up the jump from the motion that was shown to one that replaces it. Each is given
  // by its last frame and the one before.
  void absorb(const Pose& shown, const Pose& shown_before, const Pose& fresh, const Pose& fresh_before);

  // One frame towards the offset that makes `from` into `to`, due in `frames`.
  void approach(const Pose& from, const Pose& to, int frames);
  // One frame towards no offset, but for the root's `root_offset`.
  void relax(int frames, const Vec3& root_offset = Vec3::Zero(), int root_frames = 0);

  void apply(Pose& pose) const;
  void turn(const Quat& rotation);
  void state(auto& archive) {
    archive.fixed(channels_);
    if (archive.loads()) is_at_rest_ = false;
  }

 private:
  std::vector<Easing> channels_;  // rotation vectors by joint, then the root, then the heading about +Y
  bool is_at_rest_ = true;        // all of them, as they mostly are
};

// The pose at `share` of the way from `from` to `to`; past 1 it extrapolates. `out` may be either.
void blend_poses(const Pose& from, const Pose& to, float share, Pose& out);

}  // namespace ardy
