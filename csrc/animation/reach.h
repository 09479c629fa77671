// Inverse kinematics for any joint of a figure.
#pragma once

#include <span>

#include "animation/pose.h"

namespace ardy {

// Turns `top` and all that hangs from it, in world axes.
void turn_branch(const Skeleton& skeleton, int top, const Quat& change, std::span<Quat> world);

// Both take `joint` towards `target`, which counts from the root, and leave the root where it is. They return
// what is left of the way. `positions` is scratch.

// Bends the arm or leg whose end `joint` is or hangs from. With `turns_hand`, a hand turns with its forearm.
Vec3 reach_with_limb(const Figure& figure, int joint, const Vec3& target, bool turns_hand,
                     std::span<Vec3> positions, Pose& pose);

// Bends the joints above `joint` by damped least squares: a shoulder or a hip freely, and the trunk and neck
// a little each. For a hand, it only brings the shoulder within an arm's length. `joint` keeps its rotation.
Vec3 reach_with_trunk(const Figure& figure, int joint, const Vec3& target, std::span<Vec3> positions,
                      Pose& pose);

}  // namespace ardy
