#include "diffusion/window_batch.h"

#include <algorithm>

namespace ardy {
namespace {

size_t aligned(size_t bytes) { return (bytes + 63) / 64 * 64; }

// Characters double up to the largest count, each with every whole number of branches for a character.
std::vector<Shape> doubling_buckets(Shape largest, bool varies) {
  const int most_each = (largest.branches + largest.characters - 1) / largest.characters;
  std::vector<Shape> buckets;
  for (int characters = 1;; characters = std::min(2 * characters, largest.characters)) {
    if (!varies && characters > 1 && characters < largest.characters) continue;
    for (int each = 1; each <= most_each; ++each) buckets.push_back({characters, characters * each});
    if (characters == largest.characters) return buckets;
  }
}

Shape enclosing(Shape shape, const std::vector<Shape>& others) {
  for (const Shape other : others) {
    shape = {std::max(shape.characters, other.characters), std::max(shape.branches, other.branches)};
  }
  return shape;
}

}  // namespace

WindowBatch::WindowBatch(const Backend& backend, Device& device, Shape largest, size_t record_bytes,
                         int spare_state, bool varies)
    : device_(device),
      buckets_(backend.captures() ? doubling_buckets(largest, varies) : std::vector<Shape>()),
      capacity_(enclosing(largest, buckets_)),
      stride_(static_cast<int>(aligned(record_bytes))),
      records_offset_(aligned(capacity_.branches * sizeof(GuidanceBranch))),
      spare_state_(spare_state),
      staging_(
          device.allocate_staging(records_offset_ + static_cast<size_t>(capacity_.characters) * stride_)) {
  // Preparing a program may run it once, and must then touch no character's state.
  for (int row = 0; row < capacity_.characters; ++row)
    host_records().at<RecordHeader>(row)->state = spare_state_;
}

void WindowBatch::add(RecordHeader header, std::span<const GuidanceBranch> branches) {
  const int row = used_.characters++;
  header.first_branch = used_.branches;
  for (GuidanceBranch branch : branches) {
    branch.character = row;
    if (branch.weight != 0) reinterpret_cast<GuidanceBranch*>(staging_.host)[used_.branches++] = branch;
  }
  header.branch_count = used_.branches - header.first_branch;
  *host_records().at<RecordHeader>(row) = header;
}

Shape WindowBatch::pad() {
  const auto fits = [this](Shape shape) {
    return shape.characters >= used_.characters && shape.branches >= used_.branches;
  };
  const auto bucket = std::find_if(buckets_.begin(), buckets_.end(), fits);
  if (bucket == buckets_.end()) return used_;
  std::fill(reinterpret_cast<GuidanceBranch*>(staging_.host) + used_.branches,
            reinterpret_cast<GuidanceBranch*>(staging_.host) + bucket->branches, GuidanceBranch{});
  for (int row = used_.characters; row < bucket->characters; ++row) {
    *host_records().at<RecordHeader>(row) = {0, 0, 0, 0, 0, spare_state_};
  }
  return *bucket;
}

void WindowBatch::enqueue_upload(Shape shape) const {
  device_.upload(staging_, records_offset_ + static_cast<size_t>(shape.characters) * stride_);
}

}  // namespace ardy
