#pragma once

#include <cstddef>

#include "backends/cpu/kernels/memory.h"

namespace ardy::cpu {

// Zeroed floats that start at a cache line.
class Buffer {
 public:
  explicit Buffer(std::size_t floats) : memory_(allocate_aligned((floats + 1) * sizeof(float))) {}

  float* data() { return reinterpret_cast<float*>(memory_.get()); }

 private:
  Memory memory_;
};

}  // namespace ardy::cpu
