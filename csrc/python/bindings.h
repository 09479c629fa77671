#pragma once

#include <pybind11/pybind11.h>

namespace ardy::bindings {

void bind_skeleton(pybind11::module_& module);
void bind_retargeter(pybind11::module_& module);
void bind_humanoid(pybind11::module_& module);
void bind_editing(pybind11::module_& module);
void bind_constraint(pybind11::module_& module);
void bind_world(pybind11::module_& module);
void bind_settings(pybind11::module_& module);
void bind_live_poses(pybind11::module_& module);
void bind_crowd(pybind11::module_& module);
void bind_actions(pybind11::module_& module);
void bind_model(pybind11::module_& module);
void bind_stage_clock(pybind11::module_& module);
void bind_graph_runtime(pybind11::module_& module);
void bind_gpu(pybind11::module_& module);
void bind_released(pybind11::module_& module);
void bind_storage(pybind11::module_& module);

// What only tests and benchmarks use.
void bind_generator(pybind11::module_& module);
void bind_released_probe(pybind11::module_& module);
void bind_operations_probe(pybind11::module_& module);

}  // namespace ardy::bindings
