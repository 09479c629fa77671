#pragma once

#include <memory>

#include "animation/rigged_pose.h"
#include "animation/world_fit.h"

namespace ardy {

// Who a live character is shown as.
struct Body {
  static constexpr int kModels = -1;

  // Throws if the scale is out of range.
  explicit Body(int its_rig = kModels, double its_scale = 1);

  int rig;       // what `Bodies::add_rig` returned, or the model's own skeleton
  double scale;  // of the whole body, and so of its strides
};

// The bodies of a crowd's members, row by row. Poses are at a scale of 1: whoever writes them out scales
// them.
class Bodies {
 public:
  struct Row {
    Body body;
    std::unique_ptr<RiggedPose> rigged;
  };

  // `model` must outlive this. `follow` may be called from `threads` threads at once.
  Bodies(const Skeleton& model, int threads) : model_(model), threads_(threads) {}

  // Throws unless the retargeter's source is the model's skeleton.
  int add_rig(const Retargeter& retargeter);
  // Throws if `row_for` could not take it.
  void check(const Body& body) const;

  // `source` is the member's pose on the model's skeleton.
  Row row_for(const Body& body, const Pose& source, const Surface& surface);
  void add(Row row) { rows_.push_back(std::move(row)); }
  void remove(int row) { rows_.erase(rows_.begin() + row); }
  void follow(int row, int thread, const Pose& source, const WorldFit& world) {
    if (Row& own = rows_[row]; own.rigged)
      own.rigged->follow(rigs_[own.body.rig][thread], source, world.surface());
  }
  void carry(int row, const Vec3& source_step) {
    if (Row& own = rows_[row]; own.rigged) own.rigged->carry(stride(own.body.rig) * source_step);
  }
  // For a source that has not come from its last pose.
  void restart(int row, const Pose& source, const Surface& surface) {
    rows_[row] = row_for(rows_[row].body, source, surface);
  }
  void move(int row, const Placement& placement, float rise);

  [[nodiscard]] const Body& operator[](int row) const { return rows_[row].body; }
  // Null for a member on the model's skeleton.
  [[nodiscard]] RiggedPose* rigged(int row) const { return rows_[row].rigged.get(); }
  [[nodiscard]] const Skeleton& skeleton(int rig) const {
    return rig == Body::kModels ? model_ : rigs_[rig][0].target();
  }
  [[nodiscard]] float stride(int rig) const { return rigs_[rig][0].scale(); }

 private:
  const Skeleton& model_;
  int threads_;
  std::vector<std::vector<Retargeter>> rigs_;  // a copy of each for every thread
  std::vector<Row> rows_;
};

}  // namespace ardy
