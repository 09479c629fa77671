#pragma once

#include <array>
#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "animation/overlay.h"

namespace ardy {

// The weight of a one-shot's text. At 1, a stride or a path often overrules it.
constexpr float kOneShotGuidance = 3;

// What a one-shot was seen to do when its model was exported. docs/one-shots.md describes the method.
struct Rehearsal {
  // The moment that shows that the action has really happened.
  enum class Climax : std::uint8_t {
    kNone,  // so it is played by the clock
    kTakeoff,
    kMark,   // `joint` gets to its mark
    kStrike  // the same, with a blow or a throw at the end of its reach
  };

  Climax climax = Climax::kNone;
  float lead = 0;    // the usual seconds from standing to the climax
  float follow = 0;  // the seconds after it for which the action is still asked for
  int joint = 0;
  float reach = 0;    // the mark is at least so many metres out from the pelvis
  float bearing = 0;  // and that many radians to the left of where it first faced, from 0 to 2 pi
  float spread = 0;   // give or take this many
  float lowest = 0;
  float highest = 0;
  std::vector<std::array<float, 2>> speeds;  // the ranges of m/s in which it works on a path; empty for any
  Overlay layer;                             // empty if the action needs the legs

  // The nearest to `speed` at which it works.
  [[nodiscard]] double run_up(double speed) const;
  // Throws, naming `source`, if it has a joint that a skeleton of `joints` lacks.
  void check(const std::string& source, int joints) const;
};

// Takes its layer's rotations from the front of `rotations`. Throws, naming `source`, if it is damaged.
Rehearsal read_rehearsal(const std::string& source, const nlohmann::json& entry,
                         std::span<const float>& rotations);

}  // namespace ardy
