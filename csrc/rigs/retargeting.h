// Pairs the joints of two humanoids for a `Retargeter`.
#pragma once

#include "animation/retarget.h"
#include "rigs/matching.h"

namespace ardy {

// Points on the skin of the left foot and of the right, at rest and in the rest pose's world axes.
// The floor is at each foot's lowest point.
using Soles = std::array<std::vector<SolePoint>, 2>;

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

// A rotation for each joint, as a `Humanoid` takes its rest pose. Throws unless they are of unit length.
std::vector<Quat> checked_rest(const Skeleton& skeleton, std::vector<Quat> rest);

// As a `Humanoid` finds them, but whatever the pose.
Joints joints_of(const Skeleton& skeleton, std::span<const Quat> rest, const Mapping& mapping,
                 const std::optional<Soles>& soles);

// The source joint that each target joint turns with, or -1 if it turns with its parent.
std::vector<int> drivers_of(const Humanoid& source, const Humanoid& target);

// It poses the target's `fingers` if asked.
Retargeter make_retargeter(const Humanoid& source, const Humanoid& target, bool fingers);

}  // namespace ardy
