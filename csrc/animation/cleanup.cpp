#include "animation/cleanup.h"

#include <algorithm>

#include "animation/reach.h"

namespace ardy {
namespace {

// A larger miss is left as a miss: dragging the body further would look worse than falling short.
constexpr double kFurthestPull = 0.3;
constexpr double kWidestTurn = 0.6;
constexpr int kRelaxFrames = 8;
// The root is drawn onto a path briskly from nearby, and more gently from afar, where that would be a jolt.
constexpr double kNearPath = 0.08;
constexpr int kNearPathFrames = 2;
constexpr int kFarPathFrames = 3;

Place limited(const Place& pull) { return pull * (kFurthestPull / std::max(pull.norm(), kFurthestPull)); }

Place pull_to(const Ground& goal, const Pose& pose) {
  return limited({goal.x() - pose.root.x(), 0, goal.y() - pose.root.z()});
}

}  // namespace

Cleanup::Cleanup(const Figure& figure)
    : figure_(figure),
      goal_(figure.skeleton.size()),
      solved_(figure.skeleton.size()),
      positions_(figure.skeleton.size()),
      offset_(figure.skeleton.size()),
      feet_(figure) {}

void Cleanup::apply(const ConstraintSet& constraints, Frame frame, const Pose* at_moment, Pose& pose) {
  std::optional<int> release_feet_in;
  const auto moment = next_moment(constraints, frame);
  if (moment && at_moment != nullptr) {
    const int frames = static_cast<int>(*moment - frame) + 1;
    constraints.goal_at(*moment, goal_);
    solved_ = *at_moment;
    if (solve()) release_feet_in = frames;
    offset_.approach(*at_moment, solved_, frames);
  } else if (constraints.next_frame(frame, frame + 1) && constraints.goal_at(frame, goal_) && goal_.ground) {
    const Place pull = pull_to(*goal_.ground, pose);
    offset_.relax(kRelaxFrames, pull.cast<float>(),
                  pull.norm() < kNearPath ? kNearPathFrames : kFarPathFrames);
  } else {
    offset_.relax(kRelaxFrames);
  }
  offset_.apply(pose);
  feet_.apply(pose, release_feet_in);
}

void Cleanup::let_go(int frames, Pose& pose) {
  offset_.relax(frames);
  offset_.apply(pose);
  feet_.apply(pose, frames);
  feet_.forget_contacts();
}

bool Cleanup::solve() {
  const Skeleton& skeleton = figure_.skeleton;
  const Place generated = solved_.root;
  if (goal_.heading) {
    const double turn = std::clamp(wrapped(*goal_.heading - solved_.heading), -kWidestTurn, kWidestTurn);
    Placement{Ground::Zero(), turn}.move(solved_);
    solved_.root = generated;
  }
  if (goal_.ground) solved_.root += pull_to(*goal_.ground, solved_);
  for (const JointGoal& goal : goal_.joints) {
    if (goal.rotation)
      turn_branch(skeleton, goal.joint, *goal.rotation * solved_.world[goal.joint].conjugate(),
                  solved_.world);
  }
  // Moving the root for one joint undoes another's limb, which the second round mends.
  bool decides_feet = false;
  for (int round = 0; round < 2; ++round) {
    for (const JointGoal& goal : goal_.joints) {
      if (goal.position) place_joint(goal.joint);
      decides_feet = decides_feet || (figure_.is_in_leg(goal.joint) && (goal.position || goal.rotation));
    }
    solved_.root = generated + limited(solved_.root - generated);
  }
  return decides_feet;
}

void Cleanup::place_joint(int joint) {
  const JointGoal& goal = goal_.joints[joint];
  const Vec3 target = (goal_.world_position(joint) - solved_.root).cast<float>();
  // A whole pose places the trunk itself.
  Vec3 remaining = figure_.limb_end(joint) || goal.from_root
                       ? reach_with_limb(figure_, joint, target, !goal.rotation, positions_, solved_)
                       : reach_with_trunk(figure_, joint, target, positions_, solved_);
  if (remaining.norm() < 1e-3F) return;
  if (goal_.ground) remaining = {0, remaining.y(), 0};
  // Only a goal for the root itself may lift the body off its feet.
  if (joint != 0) remaining.y() = std::min(remaining.y(), 0.02F);
  solved_.root += limited(remaining.cast<double>());
}

void Cleanup::move(const Placement& placement) {
  offset_.turn(placement.rotation());
  feet_.move(placement);
}

}  // namespace ardy
