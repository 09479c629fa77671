#include "rigs/poser.h"

#include <cmath>

namespace ardy {

std::optional<Vec3> axis_along(const Vec3& direction, float least_cosine) {
  int axis = 0;
  if (direction.cwiseAbs().maxCoeff(&axis) <= least_cosine) return std::nullopt;
  return std::copysign(1.0F, direction[axis]) * Vec3::Unit(axis);
}

Poser::Poser(const Skeleton& skeleton, std::span<const Quat> rotations)
    : skeleton_(skeleton),
      local_(rotations.begin(), rotations.end()),
      world_(skeleton.size()),
      places_(skeleton.size()) {
  skeleton_.forward_kinematics(Vec3::Zero(), local_, places_, world_);
}

std::optional<Vec3> Poser::own_axis_along(int joint, const Vec3& direction) const {
  constexpr float kAlong = 0.9962F;  // the cosine of 5 degrees
  return axis_along(world_[joint].conjugate() * direction, kAlong);
}

void Poser::orient(int joint, const Quat& world) {
  const Quat above = joint > 0 ? world_[skeleton_.parent(joint)] : Quat(Quat::Identity());
  local_[joint] = (above.conjugate() * world).normalized();
  skeleton_.forward_kinematics(Vec3::Zero(), local_, places_, world_);
}

void Poser::roll(int joint, const Vec3& axis, const Vec3& from, const Vec3& to) {
  turn(joint, Quat(Eigen::AngleAxisf(std::atan2(from.cross(to).dot(axis), from.dot(to)), axis)));
}

void Poser::face(int joint, const Vec3& up, const Vec3& left) {
  const Quat upright = swing_between(up, Vec3::UnitY());
  turn(joint, upright);
  roll(joint, Vec3::UnitY(), upright * left, Vec3::UnitX());
}

void Poser::straighten(int top, int middle, std::optional<int> end, const Vec3& direction) {
  swing(top, bone(top, middle), direction);
  if (end) swing(middle, bone(middle, *end), direction);
}

}  // namespace ardy
