#pragma once

#include <optional>

#include "animation/skeleton.h"

namespace ardy {

// The one of the six axes that is that near to a `direction`, if any is.
std::optional<Vec3> axis_along(const Vec3& direction, float least_cosine);

// Poses a skeleton joint by joint, with its root at the origin. All that hangs from a joint goes along.
class Poser {
 public:
  // `skeleton` must outlive this.
  Poser(const Skeleton& skeleton, std::span<const Quat> rotations);

  [[nodiscard]] const std::vector<Quat>& local() const { return local_; }
  [[nodiscard]] const std::vector<Quat>& world() const { return world_; }
  [[nodiscard]] const std::vector<Vec3>& places() const { return places_; }
  // The direction from one joint to another.
  [[nodiscard]] Vec3 bone(int start, int end) const { return (places_[end] - places_[start]).normalized(); }
  // The one of the joint's own six axes that lies along a `direction` in the world, if any does.
  [[nodiscard]] std::optional<Vec3> own_axis_along(int joint, const Vec3& direction) const;

  void orient(int joint, const Quat& world);
  void turn(int joint, const Quat& by) { orient(joint, by * world_[joint]); }
  void swing(int joint, const Vec3& from, const Vec3& to) { turn(joint, swing_between(from, to)); }
  // About `axis`, so that `from` comes as near to `to` as it can. `to` is square to the axis.
  void roll(int joint, const Vec3& axis, const Vec3& from, const Vec3& to);
  // So that `up` becomes +Y, and `left` as near to +X as it can.
  void face(int joint, const Vec3& up, const Vec3& left);
  void straighten(int top, int middle, std::optional<int> end, const Vec3& direction);

 private:
  const Skeleton& skeleton_;
  std::vector<Quat> local_;
  std::vector<Quat> world_;
  std::vector<Vec3> places_;
};

}  // namespace ardy
