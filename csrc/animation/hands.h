// The networks know no fingers, so an action names a shape for each hand, which is eased in.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "animation/easing.h"

namespace ardy {

enum class HandShape : std::uint8_t { kRelaxed, kFist, kGrip, kOpen, kPoint };
constexpr std::array<const char*, 5> kHandShapeNames = {"relaxed", "fist", "grip", "open", "point"};

// Pairs are left, right.
using HandShapes = std::array<HandShape, 2>;
// How far the thumb, the index and the other fingers are curled, from 0 (straight) to 1 (a fist).
using Hands = std::array<Vec3, 2>;

inline Vec3 curls_of(HandShape shape) {
  constexpr float kCurls[][3] = {
      {0.25F, 0.2F, 0.28F}, {1, 1, 1}, {0.7F, 0.58F, 0.66F}, {0, 0.03F, 0.04F}, {0.9F, 0, 1}};
  return Vec3(kCurls[static_cast<int>(shape)]);
}

inline Hands curls_of(const HandShapes& shapes) { return {curls_of(shapes[0]), curls_of(shapes[1])}; }

// Takes one character's hands towards the curls that each frame asks for.
struct HandEasing {
  // The first frame has its curls at once.
  void apply(Hands& hands, int fps) {
    const int frames = started ? std::max(fps / 5, 1) : 1;
    started = true;
    for (const int side : {0, 1}) {
      sides[side].step(hands[side], frames);
      hands[side] = sides[side].value.cwiseMax(0).cwiseMin(1);
    }
  }

  void state(auto& archive) { archive(sides, started); }

  std::array<Easing, 2> sides;
  bool started = false;
};

}  // namespace ardy
