#pragma once

#include "capi/boundary.h"
#include "live/player.h"

namespace ardy::capi {

// A caller's ardy_poses, once checked. Writing does not allocate.
class PoseBuffers {
 public:
  // Throws unless the buffers are for `body`, which must outlive this, and have at least `rows` rows.
  PoseBuffers(const Figure& figure, const ardy_poses* given, std::int64_t rows);

  [[nodiscard]] std::int64_t rows() const { return buffers_.rows; }
  [[nodiscard]] bool has_deltas() const {
    return buffers_.root_delta != nullptr || buffers_.heading_delta != nullptr;
  }

  void write(std::int64_t row, const Pose& pose, double scale) const;
  void write(std::int64_t row, const Player& player, double scale) const;

  // Throws if the root or the rotations are missing, or a rotation is not a unit quaternion.
  [[nodiscard]] Pose read(std::int64_t row) const;

 private:
  // One row of a buffer that has an Item for each joint.
  template <class Item>
  std::span<Item> joints_of(float* buffer, std::int64_t row) const {
    return {reinterpret_cast<Item*>(buffer) + row * buffers_.joints, static_cast<size_t>(buffers_.joints)};
  }

  const Figure& figure_;
  ardy_poses buffers_;
};

}  // namespace ardy::capi
