#include <algorithm>
#include <tuple>
#include <utility>

#include "animation/retarget.h"
#include "python/arrays.h"
#include "python/bindings.h"
#include "python/poses.h"

namespace ardy::bindings {
namespace {

Retargeter make_retargeter(
    const Skeleton& source, const Skeleton& target, std::vector<int> source_joints,
    const Floats& source_stance, std::array<int, 2> ankles, const std::optional<Floats>& target_stance,
    const std::vector<std::tuple<int, int, float>>& twists, const std::optional<Floats>& soles,
    const std::vector<std::tuple<int, int, int, std::array<float, 4>, std::array<float, 4>>>& knuckles) {
  require_shape(source_stance, "the source's stance", {source.size(), 4});
  RetargetMap map;
  map.source_joints = std::move(source_joints);
  map.source_stance = copy_items<Quat>(source_stance);
  map.target_stance =
      target_stance ? copy_items<Quat>(*target_stance) : std::vector<Quat>(target.size(), Quat::Identity());
  map.ankles = ankles;
  for (const auto& [joint, wrist, share] : twists) map.twists.push_back({joint, wrist, share});
  for (const auto& [joint, side, curl, straight, fist] : knuckles)
    map.knuckles.push_back({joint, side, curl, Quat(straight.data()), Quat(fist.data())});
  if (soles) {
    require_shape(*soles, "soles (skeleton, side, toe and height)", {2, 2, 4});
    auto& feet = map.soles.emplace();
    for (int foot = 0; foot < 4; ++foot) {
      const float* values = soles->data(foot / 2, foot % 2);
      feet[foot / 2][foot % 2] = {Vec3(values), values[3]};
    }
  }
  return {source, target, std::move(map)};
}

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
      .def(py::init(&make_retargeter), py::arg("source"), py::arg("target"), py::arg("source_joints"),
           py::arg("source_stance"), py::arg("ankles"), py::arg("target_stance") = py::none(),
           py::arg("twists") = py::tuple(), py::arg("soles") = py::none(), py::arg("knuckles") = py::tuple())
      .def_property_readonly("scale", &Retargeter::scale)
      .def("apply", &apply, py::arg("root"), py::arg("rotations"), py::arg("positions") = py::none(),
           py::arg("hands") = py::none(), py::arg("terrain") = py::none());
  module.def("reach_with_two_bones", &reach, py::arg("limbs"), py::arg("targets"), py::arg("bend_hints"));
}

}  // namespace ardy::bindings
