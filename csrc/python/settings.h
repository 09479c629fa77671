#pragma once

#include "diffusion/script.h"
#include "python/arrays.h"

namespace ardy::bindings {

// Everything that Python says about a clip, or about a live character as it joins.
struct Settings {
  SamplingOptions sampling;
  Script script;

  [[nodiscard]] Start start() const { return script.start(); }
};

// For each prompt: its time, its embedding, its speed, and the code and speed of each one-shot before it.
using Cues = std::vector<std::tuple<double, Floats, double, std::vector<std::pair<Floats, double>>>>;
Timeline timeline_of(const ActionTable& actions, const Cues& cues);

}  // namespace ardy::bindings
