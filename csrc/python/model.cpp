#include <pybind11/stl/filesystem.h>

#include <algorithm>

#include "backends/cpu/kernels/dispatch.h"
#include "diffusion/clips.h"
#include "models/load.h"
#include "python/bindings.h"
#include "python/events.h"
#include "python/gil.h"
#include "python/poses.h"
#include "python/settings.h"

namespace ardy::bindings {
namespace {

// What `Motion` would check, but on every core and while the frame is in cache. A NaN fails both tests.
void check_frame(const PoseArrays& arrays, py::ssize_t index, const Pose& pose) {
  const auto is_unit = [](const Quat& rotation) { return std::abs(rotation.squaredNorm() - 1) < 0.02F; };
  const Vec3 others = row<Vec3>(arrays.positions, index)[0] + pose.hands[0] + pose.hands[1];
  if (!std::ranges::all_of(row<Quat>(arrays.rotations, index), is_unit) ||
      !std::isfinite(others.sum() + pose.heading))
    fail("the model gave a pose that is not finite: its weights are damaged, or an input is far too large");
}

py::tuple generate(const Model& model, const Settings& settings, Frame frames, int samples,
                   const py::function& progress) {
  PoseArrays arrays(model.info().figure.skeleton, frames * samples);
  std::vector<std::vector<Event>> events;
  {
    const WithoutGil released;
    SignalCheck signals;
    events = generate_clips(
        model, settings.sampling, settings.script, frames, samples,
        [&](int sample, Frame frame, const Pose& pose) {
          arrays.write(sample * frames + frame, pose);
          check_frame(arrays, sample * frames + frame, pose);
        },
        [&](Frame done) {
          signals([&] {
            const py::int_ count(done);  // not freed by a thread that exit has caught
            or_sleep_at_exit([&] { progress(count); });
          });
        });
  }
  py::list lists;
  for (const std::vector<Event>& own : events) lists.append(events_list(model.actions(), own));
  return py::make_tuple(arrays.all(), lists);
}

py::dict describe(const Model& model) {
  using py::literals::operator""_a;
  const ModelInfo& info = model.info();
  const Skeleton& skeleton = info.figure.skeleton;
  std::vector<int> parents;
  std::vector<std::array<float, 3>> offsets;
  for (int joint = 0; joint < skeleton.size(); ++joint) {
    parents.push_back(skeleton.parent(joint));
    offsets.push_back({skeleton.offset(joint).x(), skeleton.offset(joint).y(), skeleton.offset(joint).z()});
  }
  return py::dict("names"_a = skeleton.names(), "parents"_a = parents, "offsets"_a = offsets,
                  "fps"_a = info.fps, "hips"_a = py::make_tuple(info.figure.left_hip, info.figure.right_hip),
                  "text_size"_a = info.text_size, "window_frames"_a = info.window_frames(),
                  "follows_routes"_a = info.follows_routes, "fingerprint"_a = info.fingerprint);
}

}  // namespace

void bind_model(py::module_& module) {
  py::class_<Model, std::shared_ptr<Model>>(module, "Model")
      .def("describe", &describe)
      .def("actions", &Model::actions, py::return_value_policy::reference_internal)
      .def("generate", &generate, py::arg("settings"), py::arg("frames"), py::arg("samples"),
           py::arg("progress"));
  py::class_<NativeTarget>(module, "NativeTarget")
      .def(py::init([](const std::string& backend, const std::string& precision, int threads) {
             const WithoutGil released;
             return NativeTarget{native_backend(backend, threads), precision_named(precision)};
           }),
           py::arg("backend"), py::arg("precision"), py::arg("threads"));
  module.def(
      "load_model",
      [](const std::filesystem::path& folder, const NativeTarget& target) {
        return load_model(folder, target);
      },
      py::arg("folder"), py::arg("target"), py::call_guard<WithoutGil>());
  module.def("instruction_set", &cpu::instruction_set);
}

}  // namespace ardy::bindings
