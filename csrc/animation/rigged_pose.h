#pragma once

#include "animation/retarget.h"

namespace ardy {

// One live character as a rig shows it.
class RiggedPose {
 public:
  RiggedPose(Retargeter& retargeter, const Pose& source, const Surface& surface)
      : pose_(retargeter.target().size()) {
    prints_.surface = surface;
    retargeter.apply(source, prints_, pose_);
  }

  void follow(Retargeter& retargeter, const Pose& source, const Surface& surface) {
    prints_.surface = surface;
    const Place before = pose_.root;
    retargeter.apply(source, prints_, pose_);
    root_delta_ = (pose_.root - before).cast<float>();
  }

  // In place of `follow`, when only the source's root has moved.
  void carry(const Vec3& step) {
    pose_.root += step.cast<double>();
    root_delta_ = step;
  }

  // Goes along with a move of the source, which is not root motion.
  void move(const Retargeter& retargeter, Placement placement, float rise) {
    pose_.root.y() += rise * retargeter.scale();
    placement.shift *= retargeter.scale();
    placement.move(pose_);
    prints_.move(placement);
  }

  void state(auto& archive) { archive(pose_, root_delta_, prints_); }

  [[nodiscard]] const Pose& pose() const { return pose_; }
  // Over the last `follow`.
  [[nodiscard]] const Vec3& root_delta() const { return root_delta_; }

 private:
  Pose pose_;
  Vec3 root_delta_ = Vec3::Zero();
  Footprints prints_;
};

}  // namespace ardy
