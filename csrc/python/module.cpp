#include <exception>

#include "base/error.h"
#include "python/bindings.h"

namespace py = pybind11;

PYBIND11_MODULE(_core, module) {
  module.doc() = "The C++ core of ardy_rt. Private: use the ardy_rt package.";
  // NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature.
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const ardy::Error& error) {
      // A damaged file can put any bytes in a message.
      const py::object message = py::bytes(error.what()).attr("decode")("utf-8", "replace");
      py::set_error(py::module_::import("ardy_rt.errors").attr("ArdyError"), message);
    }
  });
  ardy::bindings::bind_skeleton(module);
  ardy::bindings::bind_world(module);
  ardy::bindings::bind_retargeter(module);
  ardy::bindings::bind_humanoid(module);
  ardy::bindings::bind_editing(module);
  ardy::bindings::bind_constraint(module);
  ardy::bindings::bind_settings(module);
  ardy::bindings::bind_live_poses(module);
  ardy::bindings::bind_crowd(module);
  ardy::bindings::bind_actions(module);
  ardy::bindings::bind_model(module);
  ardy::bindings::bind_stage_clock(module);
  ardy::bindings::bind_gpu(module);
  ardy::bindings::bind_graph_runtime(module);
  ardy::bindings::bind_released(module);
  ardy::bindings::bind_storage(module);

  py::module_ testing = module.def_submodule("testing", "What only tests and benchmarks use.");
  ardy::bindings::bind_generator(testing);
  ardy::bindings::bind_released_probe(testing);
  ardy::bindings::bind_operations_probe(testing);
}
