#pragma once

#include <array>
#include <optional>
#include <vector>

#include "animation/hands.h"
#include "animation/skeleton.h"

namespace ardy {

// Places in the world are doubles, so that a character 10 km out is as steady as one at the origin.
using Place = Eigen::Vector3d;
using Ground = Eigen::Matrix<double, 2, 1, Eigen::DontAlign>;  // x and z

constexpr int kContacts = 4;  // left ankle, left toe, right ankle, right toe

inline Ground ground_of(const Place& place) { return {place.x(), place.z()}; }

// `step` (x, z), given in the frame of someone who faces `heading`, in world axes.
inline Ground turned(const Ground& step, double heading) { return Eigen::Rotation2Dd(-heading) * step; }

// One frame of motion.
struct Pose {
  explicit Pose(int joints) : world(joints, Quat::Identity()) {}

  void state(auto& archive) {
    archive(root, heading, contacts, hands);
    archive.fixed(world);
  }

  Place root = Place::Zero();
  float heading = 0;  // from -pi to pi
  std::array<bool, kContacts> contacts{};
  Hands hands = curls_of(HandShapes{});
  std::vector<Quat> world;  // each joint's rotation in world axes
};

// A skeleton and the joints that have a meaning in it.
struct Figure {
  Skeleton skeleton;
  std::array<int, kContacts> feet;
  int left_hip;
  int right_hip;
  // Limbs are two bones on ball joints, and the rest pose stands on the floor. Clean-up needs both.
  bool humanoid = true;

  // Where the pelvis faces, given every joint's position.
  [[nodiscard]] float heading(std::span<const Vec3> positions) const;
  // The ankle or wrist that `joint` is or hangs from, if it has two bones above it.
  [[nodiscard]] std::optional<int> limb_end(int joint) const;
  [[nodiscard]] bool is_in_leg(int joint) const {
    return skeleton.is_within(joint, left_hip) || skeleton.is_within(joint, right_hip);
  }
  [[nodiscard]] bool can_be_cleaned_up() const {
    return humanoid && limb_end(feet[0]) == feet[0] && limb_end(feet[2]) == feet[2];
  }
};

}  // namespace ardy
