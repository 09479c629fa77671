#include "diffusion/schedule.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.h"

namespace ardy {
namespace {

float alpha_bar(int timestep, int timesteps) {
  const auto curve = [timesteps](int at) {
    return std::pow(std::cos((static_cast<double>(at) / timesteps + 0.008) / 1.008 * std::numbers::pi / 2),
                    2);
  };
  double product = 1;
  for (int at = 0; at <= timestep; ++at) product *= std::max(curve(at + 1) / curve(at), 0.001);
  return static_cast<float>(product);
}

}  // namespace

std::vector<int> even_timesteps(int timesteps, int steps, int lone_timestep) {
  if (steps < 1 || steps > timesteps) fail("steps must be from 1 to ", timesteps, ", not ", steps);
  if (steps == 1) return {lone_timestep};
  std::vector<int> visited;
  // Ties go to the even timestep.
  for (int step = steps - 1; step >= 0; --step)
    visited.push_back(static_cast<int>(std::lrint(static_cast<double>(timesteps - 1) * step / (steps - 1))));
  return visited;
}

Schedule denoising_steps(int timesteps, const std::vector<int>& visited) {
  Schedule schedule;
  for (const int timestep : visited) {
    const float at_timestep = alpha_bar(timestep, timesteps);
    if (!schedule.empty()) schedule.back().next_alpha_bar = at_timestep;
    schedule.push_back({timestep, at_timestep, 1});
  }
  return schedule;
}

}  // namespace ardy
