#pragma once

#include <cmath>

#include "backends/cpu/kernels/simd_math.h"

namespace ardy::cpu::ARDY_SIMD_SET {

// The mean over a row of x - centre, or of its square.
template <bool kSquare>
ARDY_SIMD_INLINE float moment(const float* x, int width, float centre) {
  constexpr int kChains = 4;  // Independent sums hide the latency of an addition.
  Floats sums[kChains] = {};
  int column = 0;
  for (; column + kChains * kLanes <= width; column += kChains * kLanes) {
    for (int chain = 0; chain < kChains; ++chain) {
      const Floats offset = load(x + column + chain * kLanes) - splat(centre);
      sums[chain] = sums[chain] + (kSquare ? offset * offset : offset);
    }
  }
  for (; column < width; column += kLanes) {
    const Floats offset = load_up_to(x + column, width - column, centre) - splat(centre);
    sums[0] = sums[0] + (kSquare ? offset * offset : offset);
  }
  return sum_lanes((sums[0] + sums[1]) + (sums[2] + sums[3])) / static_cast<float>(width);
}

ARDY_SIMD inline void layer_norm(ConstRows x, Rows y, int rows, std::span<const float> weight,
                                 std::span<const float> bias) {
  const int width = static_cast<int>(weight.size());
  for (int row = 0; row < rows; ++row) {
    const float mean = moment<false>(x[row], width, 0);
    const float scale = 1 / std::sqrt(moment<true>(x[row], width, mean) + kLayerNormEpsilon);
    for (int column = 0; column < width; column += kLanes) {
      const int count = width - column;
      const Floats normal = (load_up_to(x[row] + column, count) - splat(mean)) * splat(scale);
      store_up_to(y[row] + column, count,
                  multiply_add(normal, load_up_to(&weight[column], count), load_up_to(&bias[column], count)));
    }
  }
}

}  // namespace ardy::cpu::ARDY_SIMD_SET
