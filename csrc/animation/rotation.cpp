#include "animation/rotation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

namespace ardy {

// Most angles are in range, and a live character's tick would otherwise fetch the maths library for this
// alone.
double wrapped(double angle) {
  return std::abs(angle) <= std::numbers::pi ? angle : std::remainder(angle, 2 * std::numbers::pi);
}

Quat heading_rotation(float heading) { return {std::cos(heading / 2), 0, std::sin(heading / 2), 0}; }

Vec3 rotation_vector(const Quat& rotation) {
  const Eigen::AngleAxisf turn(rotation);
  return turn.angle() * turn.axis();
}

// Most turns are small, and their series is as exact as the maths library without the cost of fetching it.
Quat rotation_from_vector(const Vec3& vector) {
  const float square = vector.squaredNorm() / 4;  // of the half angle
  if (square > 0.25F) return Quat(Eigen::AngleAxisf(vector.norm(), vector.normalized()));
  const float cosine = 1 - square / 2 * (1 - square / 12 * (1 - square / 30));
  const Vec3 axis = 0.5F * (1 - square / 6 * (1 - square / 20 * (1 - square / 42))) * vector;
  return {cosine, axis.x(), axis.y(), axis.z()};
}

// Every joint of every frame comes this way, so it has few divisions, and no branch to guess wrong.
Quat rotation_from_columns(const float* columns) {
  const auto unit = [](const Vec3& vector) -> Vec3 {
    return vector * (1 / std::sqrt(std::max(vector.squaredNorm(), std::numeric_limits<float>::min())));
  };
  const Vec3 x = unit(Vec3(columns));
  const Vec3 z = unit(Vec3(columns).cross(Vec3(columns + 3)));
  const Vec3 y = z.cross(x);
  // Each row is the quaternion times four times one of its own parts. Shepperd's choice is never near zero.
  const Vec3 sums(y.z() + z.y(), z.x() + x.z(), x.y() + y.x());
  const Vec3 gaps(y.z() - z.y(), z.x() - x.z(), x.y() - y.x());
  const float trace = x.x() + y.y() + z.z();
  const std::array<Eigen::Vector4f, 4> multiples{{{1 + 2 * x.x() - trace, sums.z(), sums.y(), gaps.x()},
                                                  {sums.z(), 1 + 2 * y.y() - trace, sums.x(), gaps.y()},
                                                  {sums.y(), sums.x(), 1 + 2 * z.z() - trace, gaps.z()},
                                                  {gaps.x(), gaps.y(), gaps.z(), 1 + trace}}};
  const int largest =
      std::max(static_cast<int>(y.y() > x.x()), 2 * static_cast<int>(z.z() > std::max(x.x(), y.y())));
  return Quat(multiples[std::max(largest, 3 * static_cast<int>(trace > 0))].normalized());
}

Quat swing_between(const Vec3& from, const Vec3& to) {
  const float lengths = from.norm() * to.norm();
  if (lengths < 1e-12F) return Quat::Identity();
  const float w = lengths + from.dot(to);
  if (w < 1e-6F * lengths) {
    const Vec3 axis = from.unitOrthogonal();
    return {0, axis.x(), axis.y(), axis.z()};
  }
  const Vec3 axis = from.cross(to);
  return Quat(w, axis.x(), axis.y(), axis.z()).normalized();
}

}  // namespace ardy
