#include "capi/pose_buffers.h"

#include <algorithm>

#include "animation/local_pose.h"

namespace ardy::capi {

PoseBuffers::PoseBuffers(const Figure& figure, const ardy_poses* given, std::int64_t rows)
    : figure_(figure),
      buffers_(read_struct(required(given, "poses"), "ardy_poses", offsetof(ardy_poses, hands))) {
  if (buffers_.joints != figure.skeleton.size()) {
    fail("the pose buffers are for ", buffers_.joints, " joints, but the model has ", figure.skeleton.size());
  }
  if (buffers_.rows < rows) fail("the pose buffers have ", buffers_.rows, " rows, but need ", rows);
}

void PoseBuffers::write(std::int64_t row, const Pose& pose, double scale) const {
  const ardy_poses& out = buffers_;
  if (out.root != nullptr) std::copy_n(Place(scale * pose.root).data(), 3, out.root + 3 * row);
  if (out.rotations != nullptr)
    figure_.skeleton.local_from_world(pose.world, joints_of<Quat>(out.rotations, row));
  if (out.world_rotations != nullptr)
    std::copy(pose.world.begin(), pose.world.end(), joints_of<Quat>(out.world_rotations, row).begin());
  if (out.positions != nullptr)
    write_positions(figure_.skeleton, pose, joints_of<Vec3>(out.positions, row), scale);
  if (out.contacts != nullptr)
    std::copy(pose.contacts.begin(), pose.contacts.end(), out.contacts + kContacts * row);
  if (out.heading != nullptr) out.heading[row] = pose.heading;
  if (out.hands != nullptr) std::ranges::copy(pose.hands, reinterpret_cast<Vec3*>(out.hands) + 2 * row);
}

void PoseBuffers::write(std::int64_t row, const Player& player, double scale) const {
  write(row, player.pose(), scale);
  if (buffers_.root_delta != nullptr)
    std::copy_n(Vec3(static_cast<float>(scale) * player.root_delta()).data(), 3,
                buffers_.root_delta + 3 * row);
  if (buffers_.heading_delta != nullptr) buffers_.heading_delta[row] = player.heading_delta();
}

Pose PoseBuffers::read(std::int64_t row) const {
  constexpr float kLengthTolerance = 0.01F;
  const std::span rotations = joints_of<Quat>(required(buffers_.rotations, "rotations"), row);
  for (const Quat& rotation : rotations) {
    if (!(std::abs(rotation.norm() - 1) <= kLengthTolerance)) fail("rotations must be unit quaternions");
  }
  Pose pose = pose_from_local(figure_, Place(required(buffers_.root, "root") + 3 * row), rotations);
  if (buffers_.contacts != nullptr)
    std::copy_n(buffers_.contacts + kContacts * row, kContacts, pose.contacts.begin());
  return pose;
}

}  // namespace ardy::capi
