// Pairs the joints of two humanoids for a `Retargeter`.
#pragma once

#include "animation/retarget.h"
#include "rigs/matching.h"

namespace ardy {

// A point on the skin of a foot, such as its heel, its ball or the tip of its toes.
struct SolePoint {
  Vec3 place = Vec3::Zero();  // from the ankle at rest, in the rest pose's world axes
  float toe_share = 0;        // 1 if it turns with the toe joint, as a tip does, and 0 if with the ankle
};

// A character's feet, as measured on its mesh. Pairs are left, right.
struct Soles {
  std::array<std::vector<SolePoint>, 2> feet;
  float floor = 0;  // its height in the rest pose
};

// A skeleton whose parts of the body are known, and which has been stood in a T-pose.
struct Humanoid {
  // `its_rest` has the local rotations of any standing pose, or is empty if no joint is turned.
  // Throws, naming the unmatched joints, unless the skeleton is a humanoid.
  explicit Humanoid(Skeleton its_skeleton, std::vector<Quat> its_rest = {}, const Mapping& mapping = {},
                    std::optional<Soles> its_soles = {});

  Skeleton skeleton;
  std::vector<Quat> rest;
  std::optional<Soles> soles;  // without them, the feet are judged by their joints
  Joints joints;
  std::vector<Quat> stance;  // the local rotations of the T-pose
};

// It poses the target's `fingers` if asked.
Retargeter make_retargeter(const Humanoid& source, const Humanoid& target, bool fingers);

}  // namespace ardy
