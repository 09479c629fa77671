// The one conversion between a caller's axes and units ("theirs") and the core's ("ours").
#pragma once

#include <string_view>

#include "animation/pose.h"

namespace ardy::capi {

// A change of axes only moves and negates numbers, so it rounds nothing.
class Axes {
 public:
  Axes() = default;
  // As in ardy_model_options. Throws if either is unusable.
  Axes(std::string_view name, double units_per_metre);

  bool operator==(const Axes&) const = default;
  [[nodiscard]] double units() const { return units_; }
  [[nodiscard]] bool are_ours() const { return index_ == Axes().index_ && sign_ == Axes().sign_; }

  // None of these changes a length.
  template <class Value>
  [[nodiscard]] Eigen::Vector3<Value> ours(const Eigen::Vector3<Value>& given) const {
    return {sign_[0] * given[index_[0]], sign_[1] * given[index_[1]], sign_[2] * given[index_[2]]};
  }
  template <class Value>
  [[nodiscard]] Eigen::Vector3<Value> theirs(const Eigen::Vector3<Value>& own) const {
    Eigen::Vector3<Value> result;
    for (int axis = 0; axis < 3; ++axis) result[index_[axis]] = sign_[axis] * own[axis];
    return result;
  }
  // Theirs has the two coordinates that are not up, in order.
  [[nodiscard]] Ground ours(const Ground& given) const {
    const int x = index_[0] < index_[2] ? 0 : 1;
    return {sign_[0] * given[x], sign_[2] * given[1 - x]};
  }
  [[nodiscard]] Quat ours(const Quat& given) const { return about(ours(Vec3(given.vec())), given.w()); }
  [[nodiscard]] Quat theirs(const Quat& own) const { return about(theirs(Vec3(own.vec())), own.w()); }
  // An angle about the up axis, in either direction.
  template <class Value>
  [[nodiscard]] Value turn(Value angle) const {
    return handedness_ * angle;
  }

 private:
  // A mirror reverses every turn.
  [[nodiscard]] Quat about(const Vec3& axis, float w) const {
    return {w, handedness_ * axis.x(), handedness_ * axis.y(), handedness_ * axis.z()};
  }

  // Which of their coordinates each of ours is.
  std::array<int, 3> index_{0, 1, 2};
  std::array<float, 3> sign_{1, 1, 1};
  float handedness_ = 1;
  double units_ = 1;
};

// Axes with a size: one of our metres is `scale` metres of their world.
class Space {
 public:
  // `axes` must outlive this.
  explicit Space(const Axes& axes, double scale = 1) : axes_(axes), scale_(scale) {}

  [[nodiscard]] const Axes& axes() const { return axes_; }
  [[nodiscard]] double scale() const { return scale_; }
  // Of one of our metres, in their units.
  [[nodiscard]] double size() const { return scale_ * axes_.units(); }

  // Ours, from their arrays.
  [[nodiscard]] Place place(const double* given) const { return axes_.ours(Place(given)) / size(); }
  [[nodiscard]] Ground ground(const double* given) const { return axes_.ours(Ground(given)) / size(); }
  [[nodiscard]] std::optional<double> heading(const double* given) const {
    return given != nullptr ? std::optional(turn(*given)) : std::nullopt;
  }
  [[nodiscard]] double turn(double angle) const { return axes_.turn(angle); }

  template <class Value>
  [[nodiscard]] Eigen::Vector3<Value> theirs(const Eigen::Vector3<Value>& own) const {
    return static_cast<Value>(size()) * axes_.theirs(own);
  }

 private:
  const Axes& axes_;
  double scale_;
};

}  // namespace ardy::capi
