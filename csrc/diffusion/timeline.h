#pragma once

#include <vector>

#include "animation/route.h"
#include "diffusion/generator.h"

namespace ardy {

// A one-shot that is asked for.
struct Play {
  double seconds = 0;
  int action = -1;
  // A sentence says at how many m/s. Otherwise the character goes on as it does.
  std::optional<double> speed = std::nullopt;

  bool operator==(const Play&) const = default;

  void state(auto& archive) {
    archive.unbounded(seconds);
    archive.action(action);
    archive(speed);
    archive.require(seconds > -1 && action >= 0, "a one-shot");
  }
};

struct TimedText {
  double seconds = 0;
  std::vector<float> embedding;  // empty for no prompt
  double speed = 0;              // m/s at which a path carries the character ahead, unless it is steered
  // NOLINTNEXTLINE(readability-redundant-member-init): so that it may be left out
  std::vector<Play> plays = {};  // in order, before the prompt shows; they have its time

  bool operator==(const TimedText&) const = default;
};

// Prompts by rising time. Each takes hold at the nearest token.
using Timeline = std::vector<TimedText>;

// A window's prompt, and how many of its tokens to keep: all, unless the prompt changes within it.
struct WindowPrompt {
  std::span<const float> text;
  int kept;
  double speed = 0;
  bool insists = false;
};

// The stick that a prompt with a speed holds for one character. It keeps to the line on which it set out.
class PromptStick {
 public:
  // For the window that starts `at`. A `speed` of 0 lets go, and gives none.
  std::span<const Steering> steering(double speed, const RouteStart& at);
  void state(auto& archive) { archive(line_); }

 private:
  Ground line_ = Ground::Zero();
  Steering steering_;
};

// The token at which `prompt` takes hold: a whole number, of any size.
double token_of(const ModelInfo& info, const TimedText& prompt);

WindowPrompt window_prompt(const ModelInfo& info, const Timeline& timeline, std::int64_t token);

std::vector<Play> plays_of(const Timeline& timeline);

void check_timeline(const ModelInfo& info, const Timeline& timeline);

// An action's code is stored as its place in the table.
void timeline_state(Archive& archive, const ModelInfo& info, Timeline& timeline);

}  // namespace ardy
