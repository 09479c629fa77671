#pragma once

#include "rigs/retargeting.h"

namespace ardy {

// Which of a tree's joints make the body, from the hips down and depth first, with loose limbs joined.
struct BodyRows {
  std::vector<int> rows;     // the tree's joints
  std::vector<int> parents;  // among `rows`
  std::vector<int> driven;   // likewise
};

BodyRows find_body(const JointTree& tree, const Mapping& mapping);

// A character's joints as an engine has them: with a ground root, controls, and feet that hang from the root.
class Armature {
 public:
  // The arguments are those of a `Humanoid`.
  explicit Armature(Skeleton given, std::vector<Quat> rest = {}, const Mapping& mapping = {},
                    std::optional<Soles> soles = {});

  [[nodiscard]] const Skeleton& given() const { return given_; }
  // From the hips down, with loose limbs joined. Retarget to this.
  [[nodiscard]] const Humanoid& humanoid() const { return humanoid_; }

  // World positions and world rotations of the given joints, from the humanoid's `world` rotations and the
  // place of its hips. Joints outside the humanoid, such as a ground root, stay at rest. It does not
  // allocate.
  void pose(const Vec3& hips, std::span<const Quat> world, std::span<Vec3> given_positions,
            std::span<Quat> given_world) const;

 private:
  Humanoid find_humanoid(const std::vector<Quat>& rest, Mapping mapping, std::optional<Soles> soles);

  Skeleton given_;
  std::vector<Vec3> rest_positions_;
  std::vector<Quat> rest_world_;
  std::vector<int> rows_;  // for each of the humanoid's joints, the given one
  Humanoid humanoid_;
};

}  // namespace ardy
