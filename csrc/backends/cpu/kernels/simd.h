// The instruction sets that a build holds. Each function gives null if the processor does not run its set.
#pragma once

#include "backends/cpu/kernels/dispatch.h"

#if defined(__x86_64__) && defined(__GNUC__)
#define ARDY_X86_KERNELS
#elif defined(__aarch64__) && defined(__GNUC__)
#define ARDY_ARM_KERNELS
#endif

// A set defines ARDY_SIMD to enable its instructions for one function. With -mavx2 on a file, the linker
// could pick that file's copy of a shared inline function for the portable code too.
#define ARDY_SIMD_INLINE ARDY_SIMD __attribute__((always_inline)) inline

namespace ardy::cpu {

const Kernels* avx512_kernels();
const Kernels* avx2_kernels();
const Kernels* neon_kernels();

}  // namespace ardy::cpu
