// Between the core's poses, whose rotations are in world axes, and what users see.
#pragma once

#include "animation/pose.h"

namespace ardy {

// One joint's position in world space.
Place joint_place(const Skeleton& skeleton, const Pose& pose, int joint);

// Each joint's position in world space, where everything is `scale` times as large.
void write_positions(const Skeleton& skeleton, const Pose& pose, std::span<Vec3> positions, double scale = 1);

// The same, and each joint's rotation relative to its parent.
void write_joints(const Skeleton& skeleton, const Pose& pose, std::span<Vec3> positions,
                  std::span<Quat> rotations, double scale = 1);

// From each joint's rotation relative to its parent. No foot is planted.
Pose pose_from_local(const Figure& figure, const Place& root, std::span<const Quat> rotations);

}  // namespace ardy
