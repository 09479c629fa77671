#include "python/live_poses.h"

#include "animation/local_pose.h"
#include "python/bindings.h"
#include "python/events.h"

namespace ardy::bindings {
namespace {

// The values of `field`, which becomes a new array unless it can be written and has this shape.
template <class Value>
Value* fitted(py::object& field, std::span<const py::ssize_t> shape) {
  using Array = py::array_t<Value, py::array::c_style>;
  if (field && py::isinstance<Array>(field)) {
    auto array = py::reinterpret_borrow<Array>(field);
    if (array.writeable() && std::ranges::equal(std::span(array.shape(), array.ndim()), shape))
      return array.mutable_data();
  }
  Array array(std::vector(shape.begin(), shape.end()));
  field = array;
  return array.mutable_data();
}

// Returns the most joints that a member has. An empty crowd goes by its first rig.
int name_skeletons(const Crowd& crowd, std::span<const py::object> skeletons, PoseFields& out) {
  const Bodies& bodies = crowd.bodies();
  const bool has_rigs = skeletons.size() > 1;
  const int first = crowd.size() > 0 ? bodies[0].rig : has_rigs ? 0 : Body::kModels;
  int joints = bodies.skeleton(first).size();
  bool differ = false;
  for (int index = 1; has_rigs && index < crowd.size(); ++index) differ |= bodies[index].rig != first;
  out.skeleton = skeletons[first + 1];
  if (!differ) return joints;
  py::tuple each(crowd.size());
  for (int index = 0; index < crowd.size(); ++index) {
    each[index] = skeletons[bodies[index].rig + 1];
    joints = std::max(joints, crowd.skeleton(index).size());
  }
  out.skeleton = std::move(each);
  return joints;
}

// All but the angles. With `alone`, the arrays have no axis for members.
void copy_arrays(const Crowd& crowd, std::span<const py::object> skeletons, PoseFields& out, bool alone) {
  const py::ssize_t members = crowd.size();
  const py::ssize_t joints = name_skeletons(crowd, skeletons, out);
  const auto shape = [alone](const auto& sizes) { return std::span(sizes).subspan(alone ? 1 : 0); };
  using Two = std::array<py::ssize_t, 2>;
  using Three = std::array<py::ssize_t, 3>;
  auto* positions = reinterpret_cast<Vec3*>(fitted<float>(out.positions, shape(Three{members, joints, 3})));
  auto* rotations = reinterpret_cast<Quat*>(fitted<float>(out.rotations, shape(Three{members, joints, 4})));
  auto* contacts = fitted<bool>(out.contacts, shape(Two{members, kContacts}));
  auto* root_deltas = reinterpret_cast<Vec3*>(fitted<float>(out.root_delta, shape(Two{members, 3})));
  crowd.for_each([&](int index, int /*worker*/) {
    const Pose& pose = crowd.pose(index);
    const std::span places(positions + index * joints, joints);
    const std::span turns(rotations + index * joints, joints);
    const size_t own = pose.world.size();
    const double scale = crowd.bodies()[index].scale;
    write_joints(crowd.skeleton(index), pose, places.first(own), turns.first(own), scale);
    // Spare joints sit at the root, where they spoil no bounding box.
    std::ranges::fill(places.subspan(own), places[0]);
    std::ranges::fill(turns.subspan(own), Quat::Identity());
    std::ranges::copy(pose.contacts, contacts + py::ssize_t{index} * kContacts);
    root_deltas[index] = static_cast<float>(scale) * crowd.root_delta(index);
  });
}

// A pose owns its arrays, since `advance` may write to them.
template <class Kind>
Kind made_of(const py::object& skeleton, const py::object& positions, const py::object& rotations,
             const py::object& contacts, const py::object& heading, const py::object& root_delta,
             const py::object& heading_delta, const py::object& events) {
  const py::object array = py::module_::import("numpy").attr("array");
  const auto angle = [&](const py::object& value) -> py::object {
    if (std::is_same_v<Kind, LivePose>) return py::float_(value);
    return array(value, "float32");
  };
  return {{.skeleton = skeleton,
           .positions = array(positions, "float32"),
           .rotations = array(rotations, "float32"),
           .contacts = array(contacts, "bool"),
           .heading = angle(heading),
           .root_delta = array(root_delta, "float32"),
           .heading_delta = angle(heading_delta),
           .events =
               std::is_same_v<Kind, LivePose> ? py::object(py::list(events)) : py::object(py::dict(events))}};
}

template <class Kind>
py::class_<Kind> bind_fields(py::module_& module, const char* name) {
  return py::class_<Kind>(module, name)
      .def(py::init(&made_of<Kind>), py::arg("skeleton"), py::arg("positions"), py::arg("rotations"),
           py::arg("contacts"), py::arg("heading"), py::arg("root_delta"), py::arg("heading_delta"),
           py::arg("events") = py::tuple())
      .def_property_readonly("skeleton",
                             [](const Kind& self) {
                               if (py::isinstance<py::tuple>(self.skeleton))
                                 fail("these members are on different rigs: poses[i].skeleton is member i's");
                               return self.skeleton;
                             })
      .def_readonly("positions", &Kind::positions)
      .def_readonly("rotations", &Kind::rotations)
      .def_readonly("contacts", &Kind::contacts)
      .def_readonly("heading", &Kind::heading)
      .def_readonly("root_delta", &Kind::root_delta)
      .def_readonly("heading_delta", &Kind::heading_delta)
      .def_readonly("events", &Kind::events)
      .def("__reduce__", [](const Kind& self) {
        return py::make_tuple(py::type::of<Kind>(),
                              py::make_tuple(self.skeleton, self.positions, self.rotations, self.contacts,
                                             self.heading, self.root_delta, self.heading_delta, self.events));
      });
}

LivePose one_member(const Poses& all, py::ssize_t index) {
  const auto row = [index](const py::object& field) -> py::object { return field[py::int_(index)]; };
  const py::object skeleton = py::isinstance<py::tuple>(all.skeleton) ? row(all.skeleton) : all.skeleton;
  const py::slice own(0, static_cast<py::ssize_t>(py::len(skeleton)), 1);
  return made_of<LivePose>(
      skeleton, row(all.positions)[own], row(all.rotations)[own], row(all.contacts), row(all.heading),
      row(all.root_delta), row(all.heading_delta),
      all.events.attr("get")(index < 0 ? index + py::len(all.heading) : index, py::tuple()));
}

}  // namespace

void copy_poses(const Crowd& crowd, std::span<const py::object> skeletons, LivePose& out) {
  if (crowd.size() != 1) fail("a stream has one character, not ", crowd.size());
  copy_arrays(crowd, skeletons, out, true);
  out.heading = py::float_(crowd.pose(0).heading);
  out.heading_delta = py::float_(crowd.at(0).heading_delta());
  out.events = events_list(crowd.info().actions(), crowd.at(0).events());
}

void copy_poses(const Crowd& crowd, std::span<const py::object> skeletons, Poses& out) {
  copy_arrays(crowd, skeletons, out, false);
  const std::array<py::ssize_t, 1> shape{crowd.size()};
  auto* headings = fitted<float>(out.heading, shape);
  auto* heading_deltas = fitted<float>(out.heading_delta, shape);
  crowd.for_each([&](int index, int /*worker*/) {
    headings[index] = crowd.pose(index).heading;
    heading_deltas[index] = crowd.at(index).heading_delta();
  });
  out.events = py::dict();
  for (int index = 0; crowd.has_events() && index < crowd.size(); ++index) {
    if (const auto events = crowd.at(index).events(); !events.empty())
      out.events[py::int_(index)] = events_list(crowd.info().actions(), events);
  }
}

void bind_live_poses(py::module_& module) {
  bind_fields<LivePose>(module, "LivePose").def("__repr__", [](const LivePose& self) {
    return py::str("LivePose({0} joints, root at ({1[0]:.2f}, {1[1]:.2f}, {1[2]:.2f}), heading {2:.2f})")
        .format(py::len(self.positions), self.positions[py::int_(0)], self.heading);
  });
  bind_fields<Poses>(module, "Poses")
      .def("__len__", [](const Poses& self) { return py::len(self.heading); })
      .def("__getitem__", &one_member, py::arg("index"))
      .def("__repr__", [](const Poses& self) {
        return py::str("Poses({} members of {} joints)")
            .format(py::len(self.heading), self.positions.attr("shape")[py::int_(1)]);
      });
}

}  // namespace ardy::bindings
