#include "backends/cpu/kernels/simd.h"

#ifdef ARDY_X86_KERNELS
#include <cpuid.h>

#include "backends/cpu/kernels/avx2.h"
#include "backends/cpu/kernels/simd_attention.h"
#include "backends/cpu/kernels/simd_int8.h"
#include "backends/cpu/kernels/simd_linear.h"
#include "backends/cpu/kernels/simd_norm.h"
#endif

namespace ardy::cpu {

const Kernels* avx2_kernels() {
#ifdef ARDY_X86_KERNELS
  using namespace avx2;
  static constexpr Kernels kAvx2{"avx2",     tile_panels,      linear_block, quantize,
                                 int8_block, avx2::layer_norm, avx2::attend, avx2::attend_head};
  // Clang's __builtin_cpu_supports knows F16C only from version 19 on.
  unsigned eax, ebx, ecx, edx;
  const bool has_f16c = __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
  return has_f16c && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? &kAvx2 : nullptr;
#else
  return nullptr;
#endif
}

}  // namespace ardy::cpu
