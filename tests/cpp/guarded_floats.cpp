#include "guarded_floats.h"

#include <doctest/doctest.h>

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#endif

GuardedFloats::GuardedFloats(std::size_t count) {
  constexpr std::size_t kGuard = 64 << 10;  // whole pages, on any system
  const std::size_t usable = (count * sizeof(float) / kGuard + 1) * kGuard;
  bytes_ = usable + kGuard;
#ifdef _WIN32
  memory_ = static_cast<char*>(VirtualAlloc(nullptr, bytes_, MEM_RESERVE, PAGE_NOACCESS));
  REQUIRE(VirtualAlloc(memory_, usable, MEM_COMMIT, PAGE_READWRITE) != nullptr);
#else
  memory_ = static_cast<char*>(mmap(nullptr, bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  REQUIRE(mprotect(memory_, usable, PROT_READ | PROT_WRITE) == 0);
#endif
  data = reinterpret_cast<float*>(memory_ + usable) - count;
}

GuardedFloats::~GuardedFloats() {
#ifdef _WIN32
  VirtualFree(memory_, 0, MEM_RELEASE);
#else
  munmap(memory_, bytes_);
#endif
}
