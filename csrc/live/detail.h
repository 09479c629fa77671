// How much work a live character is worth. docs/detail.md says what each setting saves, and how it looks.
#pragma once

#include <optional>

namespace ardy {

struct Detail {
  static constexpr int kLevels = 5;

  // Level 0 is full detail, each later one is cheaper, and the last is paused. `steps` are the crowd's.
  static Detail level(int level, int steps);
  // Throws, naming the value, if one is out of range.
  void check() const;

  std::optional<int> steps;   // of denoising, if fewer than the crowd's
  double replan_seconds = 0;  // the least time from one replan to the next; may be infinite
  bool cleanup = true;
  double pose_rate = 0;  // how many times a second the joints turn; at 0 they do on every `advance`
  bool paused = false;   // its clock stands still
};

}  // namespace ardy
