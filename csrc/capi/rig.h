#pragma once

#include "animation/replant.h"
#include "capi/axes.h"
#include "capi/boundary.h"
#include "rigs/armature.h"

namespace ardy::capi {

inline bool is_unit(const Quat& rotation) { return std::abs(rotation.norm() - 1) <= 0.01F; }

// One row of each of a caller's buffers that have an item for each joint. Any may be null.
struct JointRows {
  Quat* rotations;
  Quat* world_rotations;
  Vec3* positions;
  Vec3* translations;
};

// A caller's character, with its joints in the caller's order but in our axes. It never changes.
class Rig {
 public:
  // Room for `write` to work in.
  struct Scratch {
    void fit(const Rig& rig);

    std::vector<Vec3> positions;
    std::vector<Quat> world;
  };

  // Throws, naming the joint, if the description is unusable or is of no humanoid.
  Rig(const Figure& model, const Axes& axes, const ardy_rig_description& given);

  [[nodiscard]] int size() const { return static_cast<int>(joints_.size()); }
  [[nodiscard]] int hips() const { return humanoid_joints_[0]; }
  // For each of the caller's joints, 1 if it may leave its rest pose.
  [[nodiscard]] const std::vector<std::uint8_t>& driven() const { return driven_; }
  // Its target is the humanoid, from the hips down. Poses below are on that.
  [[nodiscard]] const Retargeter& retargeter() const { return retargeter_; }
  [[nodiscard]] std::vector<Leg> legs() const;

  // Positions are multiplied by `size`. It does not allocate.
  void write(const Pose& pose, double size, Scratch& scratch, const JointRows& out) const;
  // From the hips' place and the local rotations of the caller's joints.
  [[nodiscard]] Pose read(const Place& hips, std::span<const Quat> rotations) const;
  // Puts frames on the model's skeleton.
  void to_model(const Figure& model, std::span<Pose> frames) const;

 private:
  // In the armature, whose joint 0 is the character's own space.
  struct Joint {
    int row = 0;
    Vec3 translation = Vec3::Zero();  // at rest, as it was given
    Vec3 scale = Vec3::Ones();        // of all that is above it, together
    bool follows_hips = false;
    bool moves = false;  // against its parent
  };

  Armature armature_of(const Axes& axes, const ardy_rig_description& given);
  void check_scales() const;

  Humanoid model_;
  std::vector<Joint> joints_;
  std::vector<int> given_;  // the caller's joint for each of the armature's, of which the first has -1
  Armature armature_;
  Retargeter retargeter_;
  std::vector<int> humanoid_joints_;  // the caller's joint for each of the humanoid's
  std::vector<std::uint8_t> driven_;
  double units_;
};

}  // namespace ardy::capi
