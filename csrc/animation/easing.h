#pragma once

#include <algorithm>

#include "animation/rotation.h"

namespace ardy {

// From 0 to 1, level at both ends and beyond them.
template <class Number>
Number smoothstep(Number share) {
  share = std::clamp<Number>(share, 0, 1);
  return share * share * (3 - 2 * share);
}

// A correction that moves smoothly, one motion frame at a time.
struct Easing {
  Vec3 value = Vec3::Zero();
  Vec3 velocity = Vec3::Zero();  // per frame

  // One frame along the cubic that comes to rest at `target` after `frames`. Counting `frames` down arrives
  // exactly; keeping it constant acts as a well-damped spring.
  void step(const Vec3& target, int frames) {
    const float s = 1.0F / static_cast<float>(frames);
    const Vec3 gap = value - target;
    const Vec3 next_gap = (1 - s) * (1 - s) * ((1 + 2 * s) * gap + velocity);
    velocity = (1 - s) * (-6 * s * s * gap + (1 - 3 * s) * velocity);
    // Left to decay for ever, these would become denormal, which is slow.
    const bool settled = next_gap.squaredNorm() + velocity.squaredNorm() < 1e-14F;
    value = settled ? target : Vec3(target + next_gap);
    if (settled) velocity.setZero();
  }

  void state(auto& archive) { archive(value, velocity); }

  void turn(const Quat& rotation) {
    value = rotation * value;
    velocity = rotation * velocity;
  }
};

}  // namespace ardy
