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

// For each prompt: its time, its embedding and its speed.
using Cues = std::vector<std::tuple<double, Floats, double>>;
Timeline timeline_of(const Cues& cues);

}  // namespace ardy::bindings
