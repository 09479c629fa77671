#include "backends/cpu/kernels/simd.h"

#ifdef ARDY_X86_KERNELS

#include "backends/cpu/kernels/avx512.h"
#include "backends/cpu/kernels/simd_int8.h"
#include "backends/cpu/kernels/simd_linear.h"
#endif

namespace ardy::cpu {

const Kernels* avx512_kernels() {
#ifdef ARDY_X86_KERNELS
  using namespace avx512;
  const Kernels* avx2 = avx2_kernels();
  if (!avx2 || !__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512dq") ||
      !__builtin_cpu_supports("avx512vnni"))
    return nullptr;
  // Norms and attention add across lanes, so wider vectors would change their bits.
  static const Kernels wide{"avx512",   tile_panels,      linear_block, quantize,
                            int8_block, avx2->layer_norm, avx2->attend, avx2->attend_head};
  return &wide;
#else
  return nullptr;
#endif
}

}  // namespace ardy::cpu
