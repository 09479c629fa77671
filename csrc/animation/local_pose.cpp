#include "animation/local_pose.h"

namespace ardy {

Place joint_place(const Skeleton& skeleton, const Pose& pose, int joint) {
  Vec3 offset = Vec3::Zero();
  for (; joint > 0; joint = skeleton.parent(joint))
    offset += pose.world[skeleton.parent(joint)] * skeleton.offset(joint);
  return pose.root + offset.cast<double>();
}

void write_positions(const Skeleton& skeleton, const Pose& pose, std::span<Vec3> positions, double scale) {
  skeleton.positions_from_world(Vec3::Zero(), pose.world, positions);
  // Rounded once, so that errors do not add up along a limb far from the origin.
  for (Vec3& joint : positions) joint = (scale * (pose.root + joint.cast<double>())).cast<float>();
}

void write_joints(const Skeleton& skeleton, const Pose& pose, std::span<Vec3> positions,
                  std::span<Quat> rotations, double scale) {
  write_positions(skeleton, pose, positions, scale);
  skeleton.local_from_world(pose.world, rotations);
}

Pose pose_from_local(const Figure& figure, const Place& root, std::span<const Quat> rotations) {
  Pose pose(figure.skeleton.size());
  std::vector<Vec3> positions(figure.skeleton.size());
  figure.skeleton.forward_kinematics(Vec3::Zero(), rotations, positions, pose.world);
  pose.root = root;
  pose.heading = figure.heading(positions);
  return pose;
}

}  // namespace ardy
