#pragma once

#include <vector>

namespace ardy {

struct DenoisingStep {
  int timestep;
  float alpha_bar;       // of a noisy sample's variance at that timestep
  float next_alpha_bar;  // after the step; 1 after the last
};

using Schedule = std::vector<DenoisingStep>;

// Evenly spaced among `timesteps`, noisiest first. A single step runs at `lone_timestep`.
std::vector<int> even_timesteps(int timesteps, int steps, int lone_timestep);

// Steps through `visited` in a cosine schedule of length `timesteps`.
Schedule denoising_steps(int timesteps, const std::vector<int>& visited);

}  // namespace ardy
