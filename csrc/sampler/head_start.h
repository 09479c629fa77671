#pragma once

#include "motion/pose_offset.h"
#include "sampler/channel.h"

namespace ardy {

// Makes a new prompt or goal show in the next frame. A network may take a few frames to set off, as people
// do, which a player feels as lag. Then this leans the body a centimetre towards where the new plan leads.
class HeadStart {
 public:
  // `body` must outlive this.
  explicit HeadStart(const Body& body);

  // A command has come, so `abandoned` is about to be replaced.
  void expect(const Plan& abandoned);
  // Call both around the seam's absorbing a new `plan`, of which `frame` is shown next. They never allocate.
  void remember(const PoseOffset& seam);
  void give(const Plan& plan, Frame frame, const Placement& placement, int seam_frames, PoseOffset& seam);

 private:
  // Writes how far each joint of `poses_[1]` is from that of `poses_[0]`.
  void find_moves(std::vector<Vec3>& moves);

  const Body& body_;
  bool expecting_ = false;
  Plan abandoned_{{0, 0}};
  std::array<PoseOffset, 2> seams_;  // this and `poses_` hold the old, then the new
  std::array<Pose, 2> poses_;
  std::vector<Vec3> positions_, soon_, later_;
};

}  // namespace ardy
