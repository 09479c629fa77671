#include "backends/cpu/kernels/simd.h"

#ifdef ARDY_X86_KERNELS

#include "backends/cpu/kernels/avx512.h"
#include "backends/cpu/kernels/simd_attention.h"
#include "backends/cpu/kernels/simd_int8.h"
#include "backends/cpu/kernels/simd_linear.h"
#include "backends/cpu/kernels/simd_norm.h"
#endif

namespace ardy::cpu {

const Kernels* avx512_kernels() {
#ifdef ARDY_X86_KERNELS
  using namespace avx512;
  static constexpr Kernels kAvx512{"avx512",   tile_panels,        linear_block,   quantize,
                                   int8_block, avx512::layer_norm, avx512::attend, avx512::attend_head};
  const bool runs = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                    __builtin_cpu_supports("avx512vnni");
  return runs ? &kAvx512 : nullptr;
#else
  return nullptr;
#endif
}

}  // namespace ardy::cpu
