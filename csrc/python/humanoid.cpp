#include <pybind11/operators.h>

#include "python/arrays.h"
#include "python/bindings.h"
#include "rigs/armature.h"
#include "rigs/fingers.h"
#include "rigs/joint_names.h"
#include "rigs/poser.h"
#include "rigs/stance.h"

namespace ardy::bindings {
namespace {

// The parts of an `ardy_rt.Skeleton`.
struct Described {
  explicit Described(const py::object& python)
      : skeleton(python.attr("native").cast<const Skeleton&>()),
        rest(copy_items<Quat>(python.attr("rest_rotations").cast<Floats>())),
        mapping(py::list(python.attr("mapping").attr("items")()).cast<Mapping>()),
        skins(python.attr("soles").cast<std::map<std::string, Floats>>()) {}

  [[nodiscard]] JointTree tree() const { return tree_of(skeleton, rest); }

  // Python has them by their ankles' names, in each ankle's own axes.
  [[nodiscard]] std::optional<Soles> soles() const {
    if (skins.size() != 2) return std::nullopt;
    const Poser at_rest(skeleton, rest);
    Soles measured;
    auto* foot = measured.data();
    for (const auto& [ankle, points] : skins) {
      require_shape(points, "a sole", {kAnySize, 5});
      for (const SolePoint& point : items<SolePoint>(points))
        foot->push_back(
            {at_rest.world()[skeleton.index(ankle)] * point.place, point.toe_share, point.shin_share});
      ++foot;
    }
    return measured;
  }

  [[nodiscard]] Humanoid humanoid() const {
    Humanoid body(skeleton, rest, mapping, soles());
    if (body.soles && skeleton.names()[body.joints.legs[0].ankle] != skins.begin()->first)
      std::swap(body.soles->front(), body.soles->back());
    return body;
  }

  const Skeleton& skeleton;
  std::vector<Quat> rest;
  Mapping mapping;
  std::map<std::string, Floats> skins;
};

Floats rotations_array(const std::vector<Quat>& rotations) {
  return Floats({std::ssize(rotations), py::ssize_t{4}}, rotations.data()->coeffs().data());
}

void bind_joints(py::module_& module) {
  py::class_<Joints::Arm>(module, "Arm")
      .def_readonly("collar", &Joints::Arm::collar)
      .def_readonly("shoulder", &Joints::Arm::shoulder)
      .def_readonly("elbow", &Joints::Arm::elbow)
      .def_readonly("wrist", &Joints::Arm::wrist);
  py::class_<Joints::Leg>(module, "Leg")
      .def_readonly("hip", &Joints::Leg::hip)
      .def_readonly("knee", &Joints::Leg::knee)
      .def_readonly("ankle", &Joints::Leg::ankle)
      .def_readonly("toe", &Joints::Leg::toe);
  py::class_<Joints>(module, "Joints")
      .def_readonly("pelvis", &Joints::pelvis)
      .def_readonly("trunk", &Joints::trunk)
      .def_readonly("neck", &Joints::neck)
      .def_readonly("arms", &Joints::arms)
      .def_readonly("legs", &Joints::legs)
      .def("driven", &Joints::driven)
      .def(py::self == py::self);  // NOLINT(misc-redundant-expression)
  py::class_<Finger>(module, "Finger").def_readonly("joints", &Finger::joints);

  module.def("words_of", &words_of);
  module.def("is_forearm_or_foot", [](std::string_view name) {
    const JointKind kind = meaning_of(name).kind;
    return kind == JointKind::kForearm || kind == JointKind::kFoot;
  });
  module.def("part_named", &part_named);
  module.def("find_body", [](std::vector<std::string> names, std::vector<int> parents, const Floats& places,
                             const Mapping& mapping) {
    require_shape(places, "places", {std::ssize(names), 3});
    const BodyRows body =
        find_body({std::move(names), std::move(parents), copy_items<Vec3>(places)}, mapping);
    return std::tuple(body.rows, body.parents, body.driven);
  });
  module.def("joints_of", [](const py::object& skeleton) {
    const Described own(skeleton);
    return joints_of(own.skeleton, own.rest, own.mapping, own.soles());
  });
  module.def("fingers_of", [](const py::object& skeleton, const Joints::Arm& arm) {
    return fingers_of(Described(skeleton).tree(), arm);
  });
}

void bind_stance(py::module_& module) {
  module.attr("USUAL_ANKLE_HEIGHT") = kUsualAnkleHeight;
  module.def("body_axis", [](const Floats& positions, const Joints& joints) {
    require_shape(positions, "positions", {kAnySize, kAnySize, 3});
    Floats axes({positions.shape(0), py::ssize_t{3}});
    for (py::ssize_t frame = 0; frame < positions.shape(0); ++frame)
      mutable_row<Vec3>(axes, frame)[0] = body_axis(row<Vec3>(positions, frame), joints);
    return axes;
  });
  module.def("leg_length", [](const py::object& skeleton, const Joints& joints) {
    return leg_length(Described(skeleton).tree().places, joints);
  });
  module.def("stands_at_rest", [](const py::object& skeleton, const Joints& joints) {
    return is_standing(Described(skeleton).tree().places, joints);
  });
  module.def("upright_rest", [](const py::object& skeleton, const Joints& joints) {
    const Described own(skeleton);
    return rotations_array(upright_rest(own.skeleton, own.rest, joints));
  });
  module.def("t_pose", [](const py::object& skeleton, const Joints& joints) {
    const Described own(skeleton);
    return rotations_array(t_pose(own.skeleton, own.rest, joints));
  });
  module.def("t_pose_from_motion", [](const Skeleton& skeleton, const Floats& average, const Joints& joints,
                                      const Floats& positions, const Floats& world) {
    if (positions.size() == 0) fail("the rest pose does not stand, and there is no frame that does");
    return rotations_array(t_pose_from_motion(skeleton, items<Quat>(average), joints, items<Vec3>(positions),
                                              items<Quat>(world)));
  });
}

}  // namespace

void bind_humanoid(py::module_& module) {
  bind_joints(module);
  bind_stance(module);
  py::class_<Humanoid>(module, "Humanoid").def(py::init([](const py::object& skeleton) {
    return Described(skeleton).humanoid();
  }));
  module.def("drivers_of", &drivers_of);
  module.def("make_retargeter", &make_retargeter);
}

}  // namespace ardy::bindings
