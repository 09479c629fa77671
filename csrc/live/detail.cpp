#include "live/detail.h"

#include <array>
#include <cmath>

#include "base/error.h"

namespace ardy {

Detail Detail::level(int level, int steps) {
  if (level < 0 || level >= kLevels)
    fail("a level of detail must be from 0 to ", kLevels - 1, ", not ", level);
  const int third = (steps + 2) / 3;
  const std::array<Detail, kLevels> levels{
      {{},
       {.steps = (2 * steps + 2) / 3, .replan_seconds = 0.5},
       {.steps = third, .replan_seconds = 1},
       {.steps = third, .replan_seconds = HUGE_VAL, .cleanup = false, .pose_rate = 10},
       {.steps = std::nullopt, .paused = true}}};
  return levels.at(level);
}

void Detail::check() const {
  if (steps && *steps < 1) fail("a detail's steps must be at least 1, not ", *steps);
  if (!(replan_seconds >= 0)) fail("replan_seconds must be at least 0, not ", replan_seconds);
  if (!(pose_rate >= 0 && std::isfinite(pose_rate)))
    fail("pose_rate must be finite and at least 0, not ", pose_rate);
}

}  // namespace ardy
