#include "diffusion/flight.h"

#include <algorithm>

#include "animation/cleanup.h"
#include "animation/local_pose.h"

namespace ardy {
namespace {

// All as shares of the pelvis's height at rest.
constexpr double kTouching = 0.035;
constexpr double kLeastClearance = 0.12;
constexpr double kLeastRise = 0.15;
constexpr double kFlesh = 0.1;  // round a joint that is not in a foot

// The gap between the body and the floor. A dive ends on the hands, so every joint counts.
double clearance(const Figure& figure, const Pose& pose) {
  const Skeleton& skeleton = figure.skeleton;
  const double size = skeleton.offset(0).y();
  double least = HUGE_VAL;
  for (int joint = 0; joint < skeleton.size(); ++joint) {
    const double lowest = std::min<double>(skeleton.rest_position(joint).y(), kFlesh * size);
    least = std::min(least, joint_place(skeleton, pose, joint).y() - lowest);
  }
  return least / size;
}

bool is_planted(const Pose& pose) { return std::ranges::count(pose.contacts, true) > 0; }

bool takes_off(const Figure& figure, const FrameRing& frames, Frame frame, Frame end) {
  if (is_planted(frames[frame])) return false;
  const double needed = figure.skeleton.offset(0).y() * (1 + kLeastRise);
  const auto is_high = [&](Frame each) { return frames[each].root.y() >= needed; };
  Frame top = std::min(end - 1, frame + Cleanup::kLookAhead);
  while (top >= frame && !is_high(top)) --top;
  for (Frame each = frame; each <= top; ++each) {
    const double gap = is_planted(frames[each]) ? 0 : clearance(figure, frames[each]);
    if (gap < kTouching) return false;
    if (gap >= kLeastClearance && is_high(each)) return true;
  }
  return false;
}

}  // namespace

std::optional<Event::Kind> Flight::watch(const Figure& figure, const FrameRing& frames, Frame frame,
                                         Frame end) {
  const Pose& pose = frames[frame];
  const bool changes = airborne_ ? is_planted(pose) || clearance(figure, pose) < kTouching
                                 : takes_off(figure, frames, frame, end);
  if (!changes) return std::nullopt;
  airborne_ = !airborne_;
  return airborne_ ? Event::Kind::kTakeoff : Event::Kind::kLand;
}

}  // namespace ardy
