#include "sampler/join_smoother.h"

#include <algorithm>

#include "motion/pose_offset.h"

namespace ardy {
namespace {

constexpr Frame kRememberedFrames = 40;
constexpr double kChangeSeconds = 1.5;
constexpr int kSweeps = 4;

}  // namespace

JoinSmoother::JoinSmoother(const ModelInfo& info)
    : info_(info),
      // A plan reaches at most two windows and the shortest lead past the playhead.
      peaks_(2 * (kRememberedFrames + info.window_frames())),
      between_(info.body.skeleton.size()) {
  positions_.fill(std::vector<Vec3>(info.body.skeleton.size()));
}

void JoinSmoother::new_prompt_at(Frame frame) {
  until_ = frame + static_cast<Frame>(kChangeSeconds * info_.fps);
  old_peak_ = 0;
  for (Frame past = std::max<Frame>(frame - kRememberedFrames, 0); past < frame - 1; ++past)
    old_peak_ = std::max(old_peak_, peak(past));
}

float JoinSmoother::measure(const Plan& plan, Frame frame) {
  for (const int step : {0, 1, 2}) {
    const Pose& pose = plan.frames[frame - 1 + step];
    const Vec3 root = (pose.root - plan.frames[frame].root).cast<float>();
    info_.body.skeleton.positions_from_world(root, pose.world, positions_[step]);
  }
  const auto& [before, at, after] = positions_;
  float largest = 0;
  for (size_t joint = 0; joint < at.size(); ++joint)
    largest = std::max(largest, (before[joint] - 2 * at[joint] + after[joint]).norm());
  return largest;
}

void JoinSmoother::ease(Plan& plan, Frame frame, float allowed) {
  const float measured = measure(plan, frame);
  if (measured <= allowed) return;
  Pose& pose = plan.frames[frame];
  blend_poses(plan.frames[frame - 1], plan.frames[frame + 1], 0.5F, between_);
  between_.contacts = pose.contacts;
  blend_poses(pose, between_, 1 - allowed / measured, pose);
}

void JoinSmoother::smooth(Plan& plan, Frame first) {
  for (Frame frame = std::max<Frame>(first - 1, 1); frame < plan.end - 1; ++frame)
    peak(frame) = measure(plan, frame);
  // A shorter token has no frame whose neighbours are both its own.
  if (info_.frames_per_token < 3) return;
  const Frame token = info_.frames_per_token;
  for (Frame join = std::max(first, token); join < std::min(plan.end, until_); join += token) {
    float allowed = old_peak_;
    for (Frame inside = 1; inside < token - 1; ++inside)
      allowed = std::max({allowed, peak(join - token + inside), peak(join + inside)});
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      ease(plan, join - 1, allowed);
      ease(plan, join, allowed);
    }
  }
}

}  // namespace ardy
