// Stands a skeleton in a T-pose, upright and facing +Z, whatever its rest pose. Retargeting starts from
// there. `places` are every joint's in the world, and `rest` and the results are local rotations.
#pragma once

#include "rigs/matching.h"

namespace ardy {

constexpr float kUsualAnkleHeight = 0.09F;    // in leg lengths
constexpr float kLeastTellingBend = 0.0523F;  // of a knee or an elbow: the sine of 3 degrees

// The direction from the ankles to the shoulders.
Vec3 body_axis(std::span<const Vec3> places, const Joints& joints);
// Thigh plus shin.
float leg_length(std::span<const Vec3> places, const Joints& joints);
// False for what is no pose of a standing body, such as one with every bone along X.
bool is_standing(std::span<const Vec3> places, const Joints& joints);

// The rest pose, with the root turned to stand on Y and face +Z.
std::vector<Quat> upright_rest(const Skeleton& skeleton, std::span<const Quat> rest, const Joints& joints);

// Straight legs on flat feet, and level arms. Throws unless the rest pose is standing.
std::vector<Quat> t_pose(const Skeleton& skeleton, std::span<const Quat> rest, const Joints& joints);

// The same for a skeleton that never stands at rest, from its `average` pose in a Y-up motion, and from the
// `places` and `world` rotations of that motion's frames, one frame after another.
// Knees and elbows show each limb's roll by the way that they bend, and the feet are flat when lowest.
std::vector<Quat> t_pose_from_motion(const Skeleton& skeleton, std::span<const Quat> average,
                                     const Joints& joints, std::span<const Vec3> places,
                                     std::span<const Quat> world);

}  // namespace ardy
