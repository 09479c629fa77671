#include "python/poses.h"

#include <algorithm>

namespace ardy::bindings {

PoseArrays::PoseArrays(const Skeleton& skeleton, py::ssize_t count)
    : positions({count, py::ssize_t{skeleton.size()}, py::ssize_t{3}}),
      rotations({count, py::ssize_t{skeleton.size()}, py::ssize_t{4}}),
      contacts({count, py::ssize_t{kContacts}}),
      headings(count),
      hands({count, py::ssize_t{2}, py::ssize_t{3}}),
      skeleton_(skeleton) {}

void PoseArrays::write(py::ssize_t index, const Pose& pose) {
  write_joints(skeleton_, pose, mutable_row<Vec3>(positions, index), mutable_row<Quat>(rotations, index));
  std::copy(pose.contacts.begin(), pose.contacts.end(), contacts.mutable_data() + index * kContacts);
  headings.mutable_data()[index] = pose.heading;
  std::ranges::copy(pose.hands, mutable_row<Vec3>(hands, index).begin());
}

std::vector<Pose> read_poses(const Figure& figure, const Floats& root, const Floats& rotations,
                             const Floats& contacts) {
  require_shape(rotations, "rotations", {kAnySize, figure.skeleton.size(), 4});
  require_shape(root, "root positions", {rotations.shape(0), 3});
  require_shape(contacts, "contacts", {rotations.shape(0), kContacts});
  std::vector<Pose> poses;
  for (py::ssize_t frame = 0; frame < rotations.shape(0); ++frame) {
    Pose& pose = poses.emplace_back(
        pose_from_local(figure, row<Vec3>(root, frame)[0].cast<double>(), row<Quat>(rotations, frame)));
    const auto planted = row<float>(contacts, frame);
    std::transform(planted.begin(), planted.end(), pose.contacts.begin(),
                   [](float value) { return value > 0.5F; });
  }
  return poses;
}

}  // namespace ardy::bindings
