// Terrains and gazes.
#include "animation/world_fit.h"
#include "python/arrays.h"
#include "python/bindings.h"
#include "python/settings.h"

namespace ardy::bindings {
namespace {

Terrain make_terrain(const Floats& heights, double spacing, std::array<double, 2> origin,
                     const TerrainStyle& style) {
  require_shape(heights, "a terrain's heights", {kAnySize, kAnySize});
  return {copy_items<float>(heights), heights.shape(1), spacing, Ground(origin.data()), style};
}

Floats heights_at(const Terrain& terrain, const Doubles& points) {
  require_shape(points, "points", {kAnySize, 2});
  Floats heights(points.shape(0));
  for (py::ssize_t index = 0; index < points.shape(0); ++index)
    heights.mutable_data()[index] = terrain.height(Ground(points.data() + 2 * index));
  return heights;
}

Gaze make_gaze(const std::optional<std::array<double, 3>>& point, const GazeStyle& style) {
  return {point ? std::optional(Place(point->data())) : std::nullopt, style};
}

void set_world(Settings& settings, const Model& model, const std::optional<Terrain>& terrain,
               std::optional<double> height, const std::optional<Gaze>& gaze) {
  settings.script.set_world(model.info(), {terrain, height, gaze.value_or(Gaze{})});
}

}  // namespace

void bind_world(py::module_& module) {
  py::class_<TerrainStyle>(module, "TerrainStyle")
      .def(py::init<>())
      .def(py::init<float, float, float, float, float>())
      .def_readonly("clearance", &TerrainStyle::clearance)
      .def_readonly("max_shift", &TerrainStyle::max_shift)
      .def_readonly("max_tilt", &TerrainStyle::max_tilt)
      .def_readonly("max_step", &TerrainStyle::max_step)
      .def_readonly("lean", &TerrainStyle::lean);
  py::class_<Terrain>(module, "Terrain")
      .def(py::init(&make_terrain), py::arg("heights"), py::arg("spacing"), py::arg("origin"),
           py::arg("style"))
      .def("heights_at", &heights_at, py::arg("points"))
      .def("scaled", &Terrain::scaled, py::arg("factor"));
  py::class_<GazeStyle>(module, "GazeStyle")
      .def(py::init<>())
      .def(py::init<float, float, float, float>())
      .def_readonly("max_yaw", &GazeStyle::max_yaw)
      .def_readonly("max_pitch", &GazeStyle::max_pitch)
      .def_readonly("spine", &GazeStyle::spine)
      .def_readonly("seconds", &GazeStyle::seconds);
  py::class_<Gaze>(module, "Gaze").def(py::init(&make_gaze), py::arg("point"), py::arg("style"));
  module.def("set_world", &set_world, py::arg("settings"), py::arg("model"), py::arg("terrain"),
             py::arg("height"), py::arg("gaze"));
}

}  // namespace ardy::bindings
