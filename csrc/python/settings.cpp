#include "python/settings.h"

#include "python/bindings.h"
#include "python/poses.h"

namespace ardy::bindings {
namespace {

Settings make_settings(const Model& model, std::uint64_t seed, std::optional<int> steps,
                       std::optional<std::array<float, 2>> guidance, std::optional<int> history_frames,
                       std::array<double, 2> position, double heading,
                       const std::optional<std::array<Floats, 3>>& start, const Cues& prompts,
                       std::vector<Constraint> constraints, const std::optional<Floats>& noise, bool cleanup,
                       bool route, bool live, std::array<std::optional<double>, 3> agility) {
  const ModelInfo& info = model.info();
  // Before Python reasons about them.
  const ConstraintSet checker(info.figure.skeleton.size(), info.fps);
  for (const Constraint& constraint : constraints) checker.check(constraint);
  Script script{seed, Ground(position.data()), heading, {}, {}, std::move(constraints), {}, cleanup, route};
  script.agility = {.acceleration = agility[0].value_or(script.agility.acceleration),
                    .braking = agility[1].value_or(script.agility.braking),
                    .turn_rate = agility[2].value_or(script.agility.turn_rate)};
  if (start) script.past = read_poses(info.figure, (*start)[0], (*start)[1], (*start)[2]);
  script.prompts = timeline_of(info.actions(), prompts);
  if (noise) {
    require_shape(*noise, "noise", {kAnySize, info.window_tokens, info.token_size});
    if (noise->size() == 0) fail("the noise holds no windows");
    script.noise = copy_items<float>(*noise);
  }
  script.check(info);
  return {{steps.value_or(info.defaults.steps),
           guidance ? Guidance{(*guidance)[0], (*guidance)[1]} : info.defaults.guidance,
           history_frames.value_or(live ? info.live_history_frames : info.defaults.history_frames)},
          std::move(script)};
}

}  // namespace

Timeline timeline_of(const ActionTable& actions, const Cues& cues) {
  Timeline timeline;
  for (const auto& [seconds, embedding, speed, plays] : cues) {
    timeline.push_back({seconds, copy_items<float>(embedding), speed});
    for (const auto& [code, its_speed] : plays)
      timeline.back().plays.push_back({seconds, actions.one_shot(copy_items<float>(code)), its_speed});
  }
  return timeline;
}

void bind_settings(py::module_& module) {
  py::class_<Settings>(module, "Settings")
      .def(py::init(&make_settings), py::arg("model"), py::arg("seed"), py::arg("steps"), py::arg("guidance"),
           py::arg("history_frames"), py::arg("position"), py::arg("heading"), py::arg("start"),
           py::arg("prompts"), py::arg("constraints"), py::arg("noise"), py::arg("cleanup"), py::arg("route"),
           py::arg("live"), py::arg("agility"))
      .def_property_readonly("steps", [](const Settings& settings) { return settings.sampling.steps; })
      .def_property_readonly("history_frames",
                             [](const Settings& settings) { return settings.sampling.history_frames; });
}

}  // namespace ardy::bindings
