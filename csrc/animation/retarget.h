#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "animation/footing.h"
#include "animation/two_bone_ik.h"

namespace ardy {

// A child of an elbow that takes a `share` of the roll of the `wrist`, so that the forearm's skin is not
// wrung.
struct Twist {
  int joint = 0;
  int wrist = 0;
  float share = 0;
};

// A joint that turns as another does: its world rotation is the `original`'s times the `offset`.
struct Copy {
  int joint = 0;
  int original = 0;
  Quat offset;
};

// A joint of a finger, with its local rotations at a curl of 0 and of 1.
struct Knuckle {
  int joint = 0;
  int side = 0;
  int curl = 0;  // which of that hand's three it follows
  Quat straight, fist;
};

// How a target skeleton relates to a source skeleton. Pairs are left, right.
struct RetargetMap {
  // For each target joint, the source joint that drives it, or -1 to follow its parent.
  std::vector<int> source_joints;
  // Local rotations that make the source stand in a T-pose on flat feet, facing +Z.
  std::vector<Quat> source_stance;
  // The same for the target.
  std::vector<Quat> target_stance;
  // The target's. The two driven bones above each take the direction of the source's.
  std::array<int, 2> ankles{};
  std::vector<Twist> twists;
  std::vector<Copy> copies;
  std::vector<Knuckle> knuckles;
  // The source's feet, in its own units, and the target's. Without them, the target's ankles go exactly where
  // the source's are, and the floor is not looked after.
  std::optional<std::array<std::array<Sole, 2>, 2>> soles;
};

// Carries poses to a skeleton of other proportions and units. Travel is scaled by leg length, and the legs
// are solved so that a foot which is planted in the source stays planted.
//
// `apply` does not allocate. It takes a character's frames in order, with that character's own `Footprints`.
class Retargeter {
 public:
  Retargeter(Skeleton source, Skeleton target, RetargetMap map);

  [[nodiscard]] const Skeleton& source() const { return source_; }
  [[nodiscard]] const Skeleton& target() const { return target_; }
  // The target's leg length over the source's.
  [[nodiscard]] float scale() const { return scale_; }

  // From the source's world positions and world rotations. Writes the target's local rotations and returns
  // its root position.
  Vec3 apply(std::span<const Vec3> positions, std::span<const Quat> world, const Hands& hands,
             Footprints& prints, std::span<Quat> target_local);
  void apply(const Pose& source, Footprints& prints, Pose& target);

 private:
  [[nodiscard]] Limb limb_above(int end) const;
  [[nodiscard]] Vec3 standing_bone(int start, int end) const;
  void align_limb(const Limb& limb);
  [[nodiscard]] Vec3 source_position(int target_joint) const;
  // How a target joint is turned from its stance, in world axes.
  [[nodiscard]] Quat turn_of(int joint) const { return target_world_[joint] * standing_[joint].conjugate(); }
  void curl_fingers(const Hands& hands);
  void turn_followers();
  Vec3 plant_feet(const Ground& origin, const Vec3& root, Footprints& prints);
  // From the source's positions, which count from `origin`, and world rotations. Returns the root's position.
  Vec3 solve(const Ground& origin, Footprints& prints);

  Skeleton source_;
  Skeleton target_;
  RetargetMap map_;
  float scale_ = 1;
  std::array<Limb, 2> legs_{};
  std::optional<Footing> footing_;
  std::array<Quat, 2> source_toes_;  // their world rotations in the source's stance
  std::vector<Quat> standing_;       // the target's world rotations in its stance
  std::vector<Quat> following_;      // the local rotations of the joints that follow their parents
  std::vector<Quat> corrections_;    // target world rotation = source world rotation * correction
  std::vector<Vec3> source_positions_;
  std::vector<Quat> source_world_;
  std::vector<Vec3> target_positions_;
  std::vector<Quat> target_world_;
};

}  // namespace ardy
