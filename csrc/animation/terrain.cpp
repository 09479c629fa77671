#include "animation/terrain.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "animation/placement.h"

namespace ardy {
namespace {

constexpr std::array kMeanReaches{0.1, 0.2, 0.3, 0.4, 0.5};

void check_range(const char* name, float value, float most) {
  if (!(value >= 0 && value <= most))
    fail("a terrain's ", name, " must be from 0 to ", most, ", not ", value);
}

}  // namespace

Terrain::Terrain(std::vector<float> heights, std::int64_t columns, double spacing, const Ground& origin,
                 const TerrainStyle& style)
    : heights_(std::make_shared<const std::vector<float>>(std::move(heights))),
      columns_(columns),
      rows_(std::ssize(*heights_) / std::max<std::int64_t>(columns, 1)),
      spacing_(spacing),
      origin_(origin),
      style_(style) {
  if (rows_ < 1 || columns_ < 1) fail("a terrain needs at least one row and one column of heights");
  for (const float height : *heights_) check_height("a terrain's heights", height);
  if (!(spacing >= 1e-6 && spacing < kFurthestPlace))
    fail("a terrain's spacing must be from 1e-06 to ", kFurthestPlace, " m, not ", spacing);
  check_place("a terrain's origin", origin);
  check_range("clearance", style.clearance, 0.5F);
  check_range("max_shift", style.max_shift, 0.5F);
  check_range("max_tilt", style.max_tilt, 1.2F);
  check_range("max_step", style.max_step, 2);
  check_range("lean", style.lean, 2);
}

float Terrain::height(const Ground& point) const {
  // The two samples around a coordinate, and how far it is from the first to the second.
  const auto locate = [this](double metres, std::int64_t count) {
    const double place = metres > 0 ? std::min(metres / spacing_, static_cast<double>(count - 1)) : 0;
    const auto first = static_cast<std::int64_t>(place);
    return std::tuple(first, std::min(first + 1, count - 1),
                      static_cast<float>(place - static_cast<double>(first)));
  };
  const auto [left, right, across] = locate(point.x() - origin_.x(), columns_);
  const auto [near, far, along] = locate(point.y() - origin_.y(), rows_);
  const float* first = heights_->data() + near * columns_;
  const float* second = heights_->data() + far * columns_;
  const float low = first[left] + across * (first[right] - first[left]);
  const float high = second[left] + across * (second[right] - second[left]);
  return gain_ * (low + along * (high - low));
}

Terrain Terrain::scaled(double factor) const {
  Terrain other = *this;
  other.spacing_ *= factor;
  other.origin_ *= factor;
  other.gain_ *= static_cast<float>(factor);
  return other;
}

float Surface::mean_height(const Ground& point) const {
  const float middle = height(point);
  const float step = style().max_step;
  float sum = 0;
  for (const double reach : kMeanReaches) {
    for (const Ground& way : {Ground(reach, 0), Ground(-reach, 0), Ground(0, reach), Ground(0, -reach)}) {
      if (const float rise = height(point + way) - middle; std::abs(rise) <= step) sum += rise;
    }
  }
  return middle + sum / (4 * kMeanReaches.size());
}

Slope Surface::mean_slope(const Ground& point) const {
  const float step = style().max_step;
  const float middle = height(point);
  Slope slope = Slope::Zero();
  for (const int axis : {0, 1}) {
    float run = 0;
    for (const double reach : kMeanReaches) {
      const Ground way = reach * Ground::Unit(axis);
      const float ahead = height(point + way) - middle;
      const float behind = height(point - way) - middle;
      if (std::max(std::abs(ahead), std::abs(behind)) <= step) slope[axis] += ahead - behind;
      run += 2 * static_cast<float>(reach);
    }
    slope[axis] /= run;
  }
  return slope;
}

}  // namespace ardy
