#pragma once

#include <memory>
#include <vector>

#include "diffusion/generator.h"
#include "models/causal/networks.h"

namespace ardy {

// All of a `causal` model but its networks.
struct CausalDescription {
  ModelInfo info;
  CausalSizes sizes;
  std::vector<float> joint_heights;         // each joint's mean height in the training data
  std::vector<std::vector<int>> schedules;  // the timesteps to visit, for some numbers of steps
};

std::unique_ptr<Model> make_causal_model(CausalDescription description, CausalBackend networks);

}  // namespace ardy
