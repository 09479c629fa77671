// The instruction sets that a build holds. Each function gives null if the processor does not run its set.
#pragma once

#include "backends/cpu/kernels/dispatch.h"
#include "base/compiler.h"

#if !defined(ARDY_X86_64) && !defined(ARDY_ARM64) && !defined(ARDY_PORTABLE_KERNELS)
#error \
    "Vector kernels need x86-64, or ARM64 with GCC, Clang or clang-cl. -DARDY_PORTABLE_KERNELS=ON builds without."
#endif

// A set defines ARDY_SIMD to enable its instructions for one function. With -mavx2 on a file, the linker
// could pick that file's copy of a shared inline function for the portable code too.
#define ARDY_SIMD_INLINE ARDY_SIMD ARDY_ALWAYS_INLINE

// A loop of up to 24 rounds that is always unrolled, so that the arrays which its body indexes can stay in
// registers. MSVC has no pragma for that, and gets a copy of the body for each round.
// NOLINTBEGIN(bugprone-macro-parentheses): a declaration takes none
#ifdef ARDY_MSVC
#define ARDY_ROUND(round, index, count, ...)      \
  if constexpr (round < (count)) {                \
    [[maybe_unused]] constexpr int index = round; \
    do __VA_ARGS__ while (false);                 \
  }
#define ARDY_4_ROUNDS(first, ...) \
  ARDY_ROUND(first, __VA_ARGS__)  \
  ARDY_ROUND(first + 1, __VA_ARGS__) ARDY_ROUND(first + 2, __VA_ARGS__) ARDY_ROUND(first + 3, __VA_ARGS__)
#define ARDY_12_ROUNDS(first, ...)  \
  ARDY_4_ROUNDS(first, __VA_ARGS__) \
  ARDY_4_ROUNDS(first + 4, __VA_ARGS__) ARDY_4_ROUNDS(first + 8, __VA_ARGS__)
#define ARDY_SIMD_FOR(index, count, ...)       \
  ARDY_12_ROUNDS(0, index, count, __VA_ARGS__) \
  ARDY_12_ROUNDS(12, index, count, __VA_ARGS__) static_assert((count) <= 24)
#else
#define ARDY_SIMD_FOR(index, count, ...) \
  ARDY_UNROLL(24) for (int index = 0; index < (count); ++index) __VA_ARGS__
#endif
// NOLINTEND(bugprone-macro-parentheses)

namespace ardy::cpu {

const Kernels* avx512_kernels();
const Kernels* avx2_kernels();
const Kernels* neon_kernels();

}  // namespace ardy::cpu
