#include "backends/cpu/kernels/simd.h"

#ifdef ARDY_ARM64
#ifdef __linux__
#include <sys/auxv.h>
#elif defined(_WIN32)
#include <windows.h>
#endif

#include "backends/cpu/kernels/neon.h"
#include "backends/cpu/kernels/portable.h"
#include "backends/cpu/kernels/simd_attention.h"
#include "backends/cpu/kernels/simd_int8.h"
#include "backends/cpu/kernels/simd_linear.h"
#include "backends/cpu/kernels/simd_norm.h"
#endif

namespace ardy::cpu {

const Kernels* neon_kernels() {
#ifdef ARDY_ARM64
#if defined(__ARM_FEATURE_DOTPROD)
  const bool has_dot = true;
#elif defined(__linux__)
  const bool has_dot = (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#elif defined(_WIN32)
  const bool has_dot = IsProcessorFeaturePresent(PF_ARM_V82_DP_INSTRUCTIONS_AVAILABLE) != 0;
#else
  const bool has_dot = false;
#endif
  static const Kernels kernels{"neon",
                               neon::tile_panels,
                               neon::linear_block,
                               has_dot ? neon::quantize : portable::quantize,
                               has_dot ? neon::int8_block : portable::int8_block,
                               neon::layer_norm,
                               neon::attend,
                               neon::attend_head};
  return &kernels;
#else
  return nullptr;
#endif
}

}  // namespace ardy::cpu
