#pragma once

#include <cstddef>
#include <memory>
#include <new>

namespace ardy::cpu {

inline constexpr int kCacheLine = 64;  // in bytes
inline constexpr int kLineFloats = kCacheLine / sizeof(float);

struct AlignedDelete {
  std::align_val_t alignment;
  void operator()(std::byte* memory) const { ::operator delete(memory, alignment); }
};
using Memory = std::unique_ptr<std::byte, AlignedDelete>;

// Uninitialised bytes that start at a cache line, on huge pages if they fill any.
Memory allocate_aligned(std::size_t bytes);

}  // namespace ardy::cpu
