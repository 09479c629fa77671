#include "backends/cpu/kernels/memory.h"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace ardy::cpu {

Memory allocate_aligned(std::size_t bytes) {
  constexpr std::size_t kHugePage = 2U << 20U;
  const std::align_val_t alignment{bytes >= kHugePage ? kHugePage : kCacheLine};
  Memory memory(static_cast<std::byte*>(::operator new(bytes, alignment)), {alignment});
#ifdef __linux__
  // Huge pages spare page faults at first, and TLB misses afterwards. A refusal does no harm.
  if (bytes >= kHugePage) madvise(memory.get(), bytes, MADV_HUGEPAGE);
#endif
  return memory;
}

}  // namespace ardy::cpu
