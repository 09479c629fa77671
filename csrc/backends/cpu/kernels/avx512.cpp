#include "backends/cpu/kernels/simd.h"

#ifdef ARDY_X86_64
#include "backends/cpu/kernels/avx512.h"
#include "backends/cpu/kernels/simd_attention.h"
#include "backends/cpu/kernels/simd_int8.h"
#include "backends/cpu/kernels/simd_linear.h"
#include "backends/cpu/kernels/simd_norm.h"
#include "backends/cpu/kernels/x86_features.h"
#endif

namespace ardy::cpu {

const Kernels* avx512_kernels() {
#ifdef ARDY_X86_64
  using namespace avx512;
  static constexpr Kernels kAvx512{"avx512",   tile_panels,        linear_block,   quantize,
                                   int8_block, avx512::layer_norm, avx512::attend, avx512::attend_head};
  return x86_features().avx512 ? &kAvx512 : nullptr;
#else
  return nullptr;
#endif
}

}  // namespace ardy::cpu
