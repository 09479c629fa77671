#include "sampler/head_start.h"

#include <algorithm>
#include <utility>

#include "motion/cleanup.h"

namespace ardy {
namespace {

constexpr float kVisibleMove = 0.0105F;  // metres

}  // namespace

HeadStart::HeadStart(const Body& body)
    : body_(body),
      seams_{PoseOffset(body.skeleton.size()), PoseOffset(body.skeleton.size())},
      poses_{Pose(body.skeleton.size()), Pose(body.skeleton.size())},
      positions_(body.skeleton.size()),
      soon_(positions_),
      later_(positions_) {}

void HeadStart::expect(const Plan& abandoned) {
  abandoned_ = abandoned;
  expecting_ = true;
}

void HeadStart::remember(const PoseOffset& seam) {
  if (expecting_) seams_[0] = seam;
}

void HeadStart::find_moves(std::vector<Vec3>& moves) {
  const Skeleton& skeleton = body_.skeleton;
  skeleton.positions_from_world((poses_[1].root - poses_[0].root).cast<float>(), poses_[1].world, moves);
  skeleton.positions_from_world(Vec3::Zero(), poses_[0].world, positions_);
  for (int joint = 0; joint < skeleton.size(); ++joint) {
    // Clean-up may hold a leg where it is.
    const bool in_leg =
        skeleton.is_within(joint, body_.left_hip) || skeleton.is_within(joint, body_.right_hip);
    moves[joint] = in_leg ? Vec3::Zero() : Vec3(moves[joint] - positions_[joint]);
  }
}

void HeadStart::give(const Plan& plan, Frame frame, const Placement& placement, int seam_frames,
                     PoseOffset& seam) {
  const Frame last = std::min({frame + Cleanup::kLookAhead, plan.end, abandoned_.end}) - 1;
  if (!std::exchange(expecting_, false) || last <= frame) return;
  const auto take = [&](Frame from) {
    poses_[0] = abandoned_.frames[from];
    poses_[1] = plan.frames[from];
    for (Pose& pose : poses_) placement.move(pose);
  };
  const auto shorter = [](const Vec3& one, const Vec3& other) {
    return one.squaredNorm() < other.squaredNorm();
  };

  take(frame);
  seams_[1] = seam;
  for (const int each : {0, 1}) {
    seams_[each].relax(seam_frames);
    seams_[each].apply(poses_[each]);
  }
  find_moves(soon_);
  if (std::ranges::max(soon_, shorter).norm() >= kVisibleMove) return;

  take(last);
  find_moves(later_);
  const auto leading = std::ranges::max_element(later_, shorter) - later_.begin();
  const float lacking = kVisibleMove - soon_[leading].dot(later_[leading].normalized());
  // Plans that will hardly differ give no direction to lean in.
  seam.push(poses_[0], poses_[1], lacking / std::max(later_[leading].norm(), lacking / 2), seam_frames);
}

}  // namespace ardy
