#include "animation/reach.h"

#include <algorithm>

#include "animation/two_bone_ik.h"

namespace ardy {
namespace {

constexpr float kNear = 1e-3F;  // metres
constexpr int kRounds = 8;
constexpr int kLongestChain = 8;
constexpr float kDamping = 0.004F;    // square metres
constexpr float kLongestPull = 0.1F;  // metres in one round
constexpr float kMostBend = 0.3F;     // radians at each joint of the trunk
constexpr float kBallJointEase = 8;   // next to 1 for a joint of the trunk
constexpr float kEasyArm = 0.97F;     // of its length

Vec3 miss(const Skeleton& skeleton, int joint, const Vec3& target, std::span<Vec3> positions,
          const Pose& pose) {
  skeleton.positions_from_world(Vec3::Zero(), pose.world, positions);
  return target - positions[joint];
}

// True of a shoulder or a hip.
bool is_top_of_limb(const Figure& figure, int joint) {
  const Skeleton& skeleton = figure.skeleton;
  for (int end = joint + 2; end < skeleton.size(); ++end) {
    if (skeleton.parent(end) > 0 && skeleton.parent(skeleton.parent(end)) == joint &&
        figure.limb_end(end) == end)
      return true;
  }
  return false;
}

}  // namespace

void turn_branch(const Skeleton& skeleton, int top, const Quat& change, std::span<Quat> world) {
  for (int joint = top; joint < skeleton.size(); ++joint) {
    if (skeleton.is_within(joint, top)) world[joint] = (change * world[joint]).normalized();
  }
}

Vec3 reach_with_limb(const Figure& figure, int joint, const Vec3& target, bool turns_hand,
                     std::span<Vec3> positions, Pose& pose) {
  const Skeleton& skeleton = figure.skeleton;
  Vec3 remaining = miss(skeleton, joint, target, positions, pose);
  const auto end = figure.limb_end(joint);
  if (!end || remaining.norm() < kNear) return remaining;
  const int middle = skeleton.parent(*end);
  const bool is_leg = figure.is_in_leg(*end);
  const Vec3 bend = pose.world[skeleton.parent(middle)] * Vec3(0, 0, is_leg ? 1.0F : -1.0F);
  const Quat forearm = pose.world[middle];
  reach_with_two_bones(skeleton, *end, positions[*end] + remaining, bend, positions, pose.world);
  // A foot keeps its angle to the floor.
  if (turns_hand && !is_leg && joint == *end)
    turn_branch(skeleton, joint, pose.world[middle] * forearm.conjugate(), pose.world);
  return miss(skeleton, joint, target, positions, pose);
}

Vec3 reach_with_trunk(const Figure& figure, int joint, const Vec3& target, std::span<Vec3> positions,
                      Pose& pose) {
  const Skeleton& skeleton = figure.skeleton;
  const auto end = figure.limb_end(joint);
  const int moved = end ? skeleton.parent(skeleton.parent(*end)) : joint;
  const float slack =
      end ? kEasyArm * (skeleton.offset(*end).norm() + skeleton.offset(skeleton.parent(*end)).norm()) : 0;
  struct Pivot {
    int joint = 0;
    bool is_free = false;
    Vec3 bend = Vec3::Zero();
  };
  std::array<Pivot, kLongestChain> storage;
  size_t count = 0;
  for (int above = skeleton.parent(moved); above > 0 && count < storage.size();
       above = skeleton.parent(above))
    storage[count++] = {above, is_top_of_limb(figure, above)};
  const auto chain = std::span(storage).first(count);
  const Quat kept = pose.world[joint];

  for (int round = 0; round < kRounds; ++round) {
    Vec3 pull = miss(skeleton, joint, target, positions, pose);
    pull += positions[end.value_or(joint)] - positions[moved];
    const float distance = pull.norm() - slack;
    if (distance < kNear) break;
    pull *= std::min(distance, kLongestPull) / pull.norm();
    Eigen::Matrix3f compliance = kDamping * Eigen::Matrix3f::Identity();
    for (const Pivot& pivot : chain) {
      const Vec3 arm = positions[moved] - positions[pivot.joint];
      compliance += (pivot.is_free ? kBallJointEase : 1) *
                    (arm.squaredNorm() * Eigen::Matrix3f::Identity() - arm * arm.transpose());
    }
    const Vec3 force = compliance.inverse() * pull;
    for (Pivot& pivot : chain) {
      const Vec3 torque = (positions[moved] - positions[pivot.joint]).cross(force);
      Vec3 bend = pivot.bend + (pivot.is_free ? kBallJointEase : 1) * torque;
      if (!pivot.is_free) bend *= kMostBend / std::max(bend.norm(), kMostBend);
      turn_branch(skeleton, pivot.joint, rotation_from_vector(bend - pivot.bend), pose.world);
      pivot.bend = bend;
    }
  }
  // A forearm or a shin goes along with its limb.
  if (chain.empty() || !chain[0].is_free)
    turn_branch(skeleton, joint, kept * pose.world[joint].conjugate(), pose.world);
  return miss(skeleton, joint, target, positions, pose);
}

}  // namespace ardy
