#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>

namespace ardy::cpu {

inline constexpr int kCacheLine = 64;  // in bytes
inline constexpr int kLineFloats = kCacheLine / sizeof(float);

struct AlignedDelete {
  void* block;
  void operator()(std::byte* /*memory*/) const { std::free(block); }
};
using Memory = std::unique_ptr<std::byte, AlignedDelete>;

// Zeroed bytes that start at a cache line, on huge pages if they fill any. Pages that are never written, as
// for the room that a crowd leaves empty, take neither time nor memory.
Memory allocate_aligned(std::size_t bytes);

}  // namespace ardy::cpu
