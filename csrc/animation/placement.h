#pragma once

#include "animation/pose.h"
#include "base/error.h"
#include "base/limits.h"

namespace ardy {

// Poses are played as floats, which a place that is merely a finite double can overflow.
template <class Vector>
void check_place(const char* name, const Vector& place) {
  if (!(place.array().abs() < kFurthestPlace).all())
    fail(name, " must be finite and within ", kFurthestPlace, " m, not (", place.transpose(), ")");
}

inline void check_heading(const char* name, double heading) {
  if (!(std::abs(heading) < kFurthestPlace))
    fail(name, " must be finite and within ", kFurthestPlace, " radians, not ", heading);
}

inline void check_height(const char* name, double height) {
  if (!(std::abs(height) <= kHighestGround))
    fail(name, " must be finite and within ", kHighestGround, " m, not ", height);
}

// A rigid move along the ground: a turn about the origin, then a shift.
struct Placement {
  Ground shift = Ground::Zero();
  double turn = 0;

  [[nodiscard]] Ground operator()(const Ground& point) const {
    return (turn == 0 ? point : turned(point, turn)) + shift;
  }

  [[nodiscard]] Place operator()(const Place& place) const {
    const Ground ground = (*this)(ground_of(place));
    return {ground.x(), place.y(), ground.y()};
  }

  [[nodiscard]] Quat rotation() const { return heading_rotation(static_cast<float>(turn)); }
  [[nodiscard]] Placement inverse() const { return {turned(-shift, -turn), -turn}; }
  [[nodiscard]] Placement after(const Placement& first) const {
    return {(*this)(first.shift), wrapped(turn + first.turn)};
  }

  void state(auto& archive) { archive(shift, turn); }

  void move(Pose& pose) const {
    pose.root = (*this)(pose.root);
    if (turn == 0) return;
    pose.heading = static_cast<float>(wrapped(pose.heading + turn));
    const Quat facing = rotation();
    for (Quat& joint : pose.world) joint = facing * joint;
  }
};

}  // namespace ardy
