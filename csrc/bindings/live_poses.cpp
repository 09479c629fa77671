#include "bindings/live_poses.h"

#include "bindings/bindings.h"
#include "bindings/poses.h"

namespace ardy::bindings {
namespace {

// Each member's floats are these, then positions [J, 3], then rotations [J, 4].
constexpr py::ssize_t kHeading = 0;
constexpr py::ssize_t kHeadingDelta = 1;
constexpr py::ssize_t kRootDelta = 2;
constexpr py::ssize_t kPlanted = 5;
constexpr py::ssize_t kPositions = kPlanted + kContacts;

py::ssize_t member_size(py::ssize_t joints) { return kPositions + 7 * joints; }
py::ssize_t member_count(const Poses& poses) { return std::ssize(poses.values) / member_size(poses.joints); }

// The field at `offset` in each member, as an array that keeps `owner` alive.
template <class Owner>
py::array_t<float> field(const py::object& owner, py::ssize_t offset, std::vector<py::ssize_t> shape) {
  constexpr py::ssize_t kFloat = sizeof(float);
  const auto& poses = owner.cast<const Owner&>();
  std::vector strides(shape.size(), kFloat);
  if (shape.size() == 2) strides[0] *= shape[1];
  if constexpr (std::is_same_v<Owner, Poses>) {
    shape.insert(shape.begin(), member_count(poses));
    strides.insert(strides.begin(), kFloat * member_size(poses.joints));
  }
  return {std::move(shape), std::move(strides), poses.values.empty() ? nullptr : &poses.values[offset],
          owner};
}

template <class Owner>
py::class_<Owner> bind_fields(py::module_& module, const char* name) {
  const auto joints = [](const py::object& self) { return self.cast<const Owner&>().joints; };
  return py::class_<Owner>(module, name)
      .def_property_readonly(
          "positions",
          [=](const py::object& self) { return field<Owner>(self, kPositions, {joints(self), 3}); })
      .def_property_readonly("rotations",
                             [=](const py::object& self) {
                               return field<Owner>(self, kPositions + 3 * joints(self), {joints(self), 4});
                             })
      .def_property_readonly(
          "contacts",
          [](const py::object& self) {
            return py::array_t<bool, py::array::forcecast>(field<Owner>(self, kPlanted, {kContacts}));
          })
      .def_property_readonly("root_delta",
                             [](const py::object& self) { return field<Owner>(self, kRootDelta, {3}); });
}

}  // namespace

Poses::Poses(const Crowd& crowd)
    : joints(crowd.skeleton().size()), values(crowd.size() * member_size(joints)) {
  for (int index = 0; index < crowd.size(); ++index) {
    const Pose& pose = crowd.pose(index);
    float* out = &values[index * member_size(joints)];
    out[kHeading] = pose.heading;
    out[kHeadingDelta] = crowd.at(index).heading_delta();
    std::copy_n(crowd.root_delta(index).data(), 3, out + kRootDelta);
    std::copy(pose.contacts.begin(), pose.contacts.end(), out + kPlanted);
    write_joints(crowd.skeleton(), pose, {reinterpret_cast<Vec3*>(out + kPositions), pose.world.size()},
                 {reinterpret_cast<Quat*>(out + kPositions + 3 * joints), pose.world.size()});
  }
}

Poses::Poses(const Poses& all, py::ssize_t index) : joints(all.joints) {
  if (index < -member_count(all) || index >= member_count(all)) throw py::index_error("no such member");
  const auto first =
      all.values.begin() + (index < 0 ? index + member_count(all) : index) * member_size(joints);
  values.assign(first, first + member_size(joints));
}

void bind_live_poses(py::module_& module) {
  bind_fields<LivePose>(module, "LivePose")
      .def_property_readonly("heading", [](const LivePose& pose) { return pose.values[kHeading]; })
      .def_property_readonly("heading_delta",
                             [](const LivePose& pose) { return pose.values[kHeadingDelta]; });
  bind_fields<Poses>(module, "Poses")
      .def_property_readonly("heading",
                             [](const py::object& self) { return field<Poses>(self, kHeading, {}); })
      .def_property_readonly("heading_delta",
                             [](const py::object& self) { return field<Poses>(self, kHeadingDelta, {}); })
      .def("__len__", &member_count)
      .def(
          "__getitem__", [](const Poses& all, py::ssize_t index) { return LivePose(all, index); },
          py::arg("index"));
}

}  // namespace ardy::bindings
