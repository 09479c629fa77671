#include <doctest/doctest.h>

#include "default_model.h"
#include "sampler/join_smoother.h"

namespace ardy {
namespace {

// The heights of a still body that rises by 4 cm at frame `step`.
std::vector<double> smoothed_heights(Frame step, bool new_prompt) {
  const ModelInfo& info = default_model()->info();
  Plan plan{{16, info.body.skeleton.size()}, 16};
  for (Frame frame = step; frame < plan.end; ++frame) plan.frames[frame].root.y() = 0.04;
  JoinSmoother smoother(info);
  if (new_prompt) smoother.new_prompt_at(1);
  smoother.smooth(plan, 0);
  std::vector<double> heights;
  for (Frame frame = step - 2; frame < step + 2; ++frame) heights.push_back(plan.frames[frame].root.y());
  return heights;
}

TEST_CASE("a jump is spread only between tokens, and only after a new prompt") {
  const std::vector<double> spread = smoothed_heights(8, true);
  for (int frame = 0; frame < 4; ++frame) CHECK(std::abs(spread[frame] - 0.04 * frame / 3) < 1e-3);
  const std::vector<double> sudden{0, 0, 0.04, 0.04};
  CHECK(smoothed_heights(8, false) == sudden);
  CHECK(smoothed_heights(10, true) == sudden);
}

}  // namespace
}  // namespace ardy
