// Ground that is not flat. docs/terrain.md describes how characters follow it.
#pragma once

#include <memory>
#include <vector>

#include "animation/pose.h"

namespace ardy {

// How a character takes uneven ground. Lengths are on the model's own body, so they grow with a rig.
struct TerrainStyle {
  float clearance = 0.04F;  // metres that a swinging foot keeps from an edge, if it has as much on the flat
  float max_shift = 0.16F;  // metres that a footstep may move to find a tread
  float max_tilt = 0.6F;    // radians that a foot, or a lying body, tilts at most
  float max_step = 0.6F;    // metres; a greater sudden change of height is a wall or a drop
  float lean = 0.3F;        // radians that the trunk leans forward for each m/s of climb
};

// An immutable height field, bilinear between its samples and level beyond its border. Copies share the
// samples.
class Terrain {
 public:
  // `heights` has rows along z, of `columns` samples along x. The first is at `origin`. Throws, naming the
  // value, if anything is unusable.
  Terrain(std::vector<float> heights, std::int64_t columns, double spacing, const Ground& origin,
          const TerrainStyle& style);

  [[nodiscard]] float height(const Ground& point) const;
  [[nodiscard]] const TerrainStyle& style() const { return style_; }
  // The same ground in a world that is `factor` times as large.
  [[nodiscard]] Terrain scaled(double factor) const;

 private:
  std::shared_ptr<const std::vector<float>> heights_;
  std::int64_t columns_;
  std::int64_t rows_;
  double spacing_;
  Ground origin_;
  float gain_ = 1;
  TerrainStyle style_;
};

using Slope = Eigen::Vector2f;  // the rise for each metre along x and along z

// The turn that lays something level onto `slope`.
inline Quat tilt_of(const Slope& slope) { return swing_between(Vec3::UnitY(), {-slope.x(), 1, -slope.y()}); }

// What one character stands on: its terrain, if it has one, raised by a plane through `level` at `pivot`.
struct Surface {
  const Terrain* terrain = nullptr;
  float level = 0;
  Ground pivot = Ground::Zero();
  Slope ramp = Slope::Zero();

  [[nodiscard]] float terrain_height(const Ground& point) const {
    return terrain != nullptr ? terrain->height(point) : 0;
  }
  [[nodiscard]] float height(const Ground& point) const {
    return terrain_height(point) + level + ramp.dot((point - pivot).cast<float>());
  }
  // Both even out the stairs within about half a metre.
  [[nodiscard]] float mean_height(const Ground& point) const;
  [[nodiscard]] Slope mean_slope(const Ground& point) const;
  [[nodiscard]] TerrainStyle style() const { return terrain != nullptr ? terrain->style() : TerrainStyle{}; }
};

}  // namespace ardy
