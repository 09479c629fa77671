#include "backends/cpu/kernels/memory.h"

#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace ardy::cpu {

Memory allocate_aligned(std::size_t bytes) {
  constexpr std::size_t kHugePage = 2U << 20U;
  const std::size_t alignment = bytes >= kHugePage ? kHugePage : kCacheLine;
  std::size_t space = bytes + alignment;
  void* const block = std::calloc(space, 1);
  if (block == nullptr) throw std::bad_alloc();
  void* start = block;
  Memory memory(static_cast<std::byte*>(std::align(alignment, bytes, start, space)), {block});
#ifdef __linux__
  // Huge pages spare page faults at first, and TLB misses afterwards. A refusal does no harm.
  if (bytes >= kHugePage) madvise(memory.get(), bytes, MADV_HUGEPAGE);
#endif
  return memory;
}

}  // namespace ardy::cpu
