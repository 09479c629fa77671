#include <algorithm>
#include <utility>

#include "animation/retarget.h"
#include "python/arrays.h"
#include "python/bindings.h"
#include "python/poses.h"

namespace ardy::bindings {
namespace {

// `known_positions` is for a source whose bones change length, so that its rotations do not tell all.
std::pair<Floats, Floats> apply(Retargeter& retargeter, const Floats& source_root, const Floats& source_local,
                                const std::optional<Floats>& known_positions,
                                const std::optional<Floats>& hands, const Terrain* terrain) {
  const Skeleton& source = retargeter.source();
  require_shape(source_local, "rotations", {kAnySize, source.size(), 4});
  const py::ssize_t frames = source_local.shape(0);
  require_shape(source_root, "root positions", {frames, 3});
  if (known_positions) require_shape(*known_positions, "positions", {frames, source.size(), 3});
  if (hands) require_shape(*hands, "hands", {frames, 2, 3});
  Floats root({frames, py::ssize_t{3}});
  Floats local({frames, py::ssize_t{retargeter.target().size()}, py::ssize_t{4}});
  std::vector<Vec3> positions(source.size());
  std::vector<Quat> world(source.size());
  Footprints prints;
  prints.surface.terrain = terrain;
  for (py::ssize_t frame = 0; frame < frames; ++frame) {
    source.forward_kinematics(row<Vec3>(source_root, frame)[0], row<Quat>(source_local, frame), positions,
                              world);
    mutable_row<Vec3>(root, frame)[0] = retargeter.apply(
        known_positions ? row<Vec3>(*known_positions, frame) : std::span<const Vec3>(positions), world,
        hands ? hands_at(*hands, frame) : curls_of(HandShapes{}), prints, mutable_row<Quat>(local, frame));
  }
  return {root, local};
}

// The turns [T, 2, 4], in world axes, that take the ends of `limbs` [T, 3, 3] to `targets` [T, 3].
Floats reach(const Floats& limbs, const Floats& targets, const Floats& bend_hints) {
  require_shape(limbs, "limbs", {kAnySize, 3, 3});
  const py::ssize_t frames = limbs.shape(0);
  require_shape(targets, "targets", {frames, 3});
  require_shape(bend_hints, "bend hints", {frames, 3});
  Floats turns({frames, py::ssize_t{2}, py::ssize_t{4}});
  for (py::ssize_t frame = 0; frame < frames; ++frame) {
    const auto turn = mutable_row<Quat>(turns, frame);
    std::ranges::fill(turn, Quat::Identity());
    reach_with_two_bones({0, 1, 2}, row<Vec3>(targets, frame)[0], row<Vec3>(bend_hints, frame)[0],
                         row<Vec3>(limbs, frame), turn);
  }
  return turns;
}

}  // namespace

void bind_retargeter(py::module_& module) {
  py::class_<Retargeter>(module, "Retargeter")
      .def_property_readonly("scale", &Retargeter::scale)
      .def("apply", &apply, py::arg("root"), py::arg("rotations"), py::arg("positions") = py::none(),
           py::arg("hands") = py::none(), py::arg("terrain") = py::none());
  module.def("reach_with_two_bones", &reach, py::arg("limbs"), py::arg("targets"), py::arg("bend_hints"));
}

}  // namespace ardy::bindings
