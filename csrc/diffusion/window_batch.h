#pragma once

#include <span>
#include <vector>

#include "diffusion/backend.h"
#include "diffusion/kernels/records.h"

namespace ardy {

// A window's one upload: its branches, then a record for each character, padded to a shape that the backend
// runs.
class WindowBatch {
 public:
  // Records take `record_bytes` and start with a RecordHeader. Padding uses the state `spare_state`. Unless
  // the number of characters `varies`, it is one or close to the largest.
  WindowBatch(const Backend& backend, Device& device, Shape largest, size_t record_bytes, int spare_state,
              bool varies = true);

  // The shape that buffers must fit, padding included.
  [[nodiscard]] Shape capacity() const { return capacity_; }
  [[nodiscard]] const std::vector<Shape>& buckets() const { return buckets_; }
  [[nodiscard]] Records host_records() const { return {staging_.host + records_offset_, stride_}; }
  [[nodiscard]] Records device_records() const { return {staging_.device + records_offset_, stride_}; }
  [[nodiscard]] const GuidanceBranch* device_branches() const {
    return reinterpret_cast<const GuidanceBranch*>(staging_.device);
  }

  void clear() { used_ = {}; }
  // How many were added, which is also the next one's row.
  [[nodiscard]] int characters() const { return used_.characters; }
  // Adds a character and those of its `branches` that have a weight.
  void add(RecordHeader header, std::span<const GuidanceBranch> branches);
  // Fills the rows up to the smallest shape that the backend runs, and returns that shape.
  Shape pad();

  void enqueue_upload(Shape shape) const;

 private:
  Device& device_;
  std::vector<Shape> buckets_;
  Shape capacity_;
  int stride_;
  size_t records_offset_;
  int spare_state_;
  Staging staging_;
  Shape used_;
};

}  // namespace ardy
