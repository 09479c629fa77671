#include "backends/cpu/kernels/simd.h"

#ifdef ARDY_X86_64
#include "backends/cpu/kernels/avx2.h"
#include "backends/cpu/kernels/simd_attention.h"
#include "backends/cpu/kernels/simd_int8.h"
#include "backends/cpu/kernels/simd_linear.h"
#include "backends/cpu/kernels/simd_norm.h"
#include "backends/cpu/kernels/x86_features.h"
#endif

namespace ardy::cpu {

const Kernels* avx2_kernels() {
#ifdef ARDY_X86_64
  using namespace avx2;
  static constexpr Kernels kAvx2{"avx2",     tile_panels,      linear_block, quantize,
                                 int8_block, avx2::layer_norm, avx2::attend, avx2::attend_head};
  return x86_features().avx2 ? &kAvx2 : nullptr;
#else
  return nullptr;
#endif
}

}  // namespace ardy::cpu
