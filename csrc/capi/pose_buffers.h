#pragma once

#include "capi/handles.h"

namespace ardy::capi {

// A caller's ardy_poses.
class PoseBuffers {
 public:
  // Throws unless the buffers have at least `rows` rows.
  PoseBuffers(const ardy_poses* given, std::int64_t rows);

  [[nodiscard]] std::int64_t rows() const { return buffers_.rows; }
  [[nodiscard]] bool has_deltas() const {
    return buffers_.root_delta != nullptr || buffers_.heading_delta != nullptr;
  }

  // Throws unless `look` can be written.
  void check_room(const Look& look) const;
  // Writing checks nothing, and does not allocate.
  void write(std::int64_t row, const Look& look, const Pose& pose, Rig::Scratch& scratch) const;
  // The member whose place in the crowd is `index`.
  void write(std::int64_t row, const ardy_crowd& crowd, int index) const;

  // The first `count` rows, on the model's skeleton and in its world. Throws if they are of another skeleton,
  // the root or the rotations are missing, or a rotation is not a unit quaternion.
  [[nodiscard]] std::vector<Pose> read(const Look& look, std::int64_t count) const;

 private:
  // One row of a buffer that has an Item for each joint, or null.
  template <class Item>
  Item* joints_of(float* buffer, std::int64_t row) const {
    return buffer != nullptr ? reinterpret_cast<Item*>(buffer) + row * buffers_.joints : nullptr;
  }

  ardy_poses buffers_;
};

}  // namespace ardy::capi
