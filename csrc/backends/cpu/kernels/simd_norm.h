#pragma once

#include <algorithm>
#include <cmath>

#include "backends/cpu/kernels/norm.h"
#include "backends/cpu/kernels/simd_math.h"

namespace ardy::cpu::ARDY_SIMD_SET {

// The mean over a row of x - centre, or of its square.
template <bool kSquare>
ARDY_SIMD_INLINE float moment(const float* x, int width, float centre) {
  constexpr int kChains = 4;  // Independent sums hide the latency of an addition.
  Floats sums[kChains][kPartVectors] = {};
  int column = 0;
  for (; column + kChains * kParts <= width; column += kChains * kParts) {
    ARDY_SIMD_FOR(at, kChains * kPartVectors, {
      const Floats offset = load(x + column + at * kLanes) - splat(centre);
      Floats& sum = sums[at / kPartVectors][at % kPartVectors];
      sum = sum + (kSquare ? offset * offset : offset);
    });
  }
  Floats total = splat(0);
  ARDY_SIMD_FOR(part, kPartVectors, {
    Floats sum = (sums[0][part] + sums[1][part]) + (sums[2][part] + sums[3][part]);
    for (int rest = column + part * kLanes; rest < width; rest += kParts) {
      const Floats offset = load_up_to(x + rest, width - rest, centre) - splat(centre);
      sum = sum + (kSquare ? offset * offset : offset);
    }
    total = part == 0 ? sum : total + sum;
  });
  return sum_lanes(total) / static_cast<float>(width);
}

ARDY_SIMD inline void layer_norm(ConstRows x, Rows y, int rows, std::span<const float> weight,
                                 std::span<const float> bias) {
  const int width = static_cast<int>(weight.size());
  // Several rows go through each pass together, since one row's passes each wait for the one before.
  constexpr int kTogether = 4;
  for (int first = 0; first < rows; first += kTogether) {
    const int together = std::min(kTogether, rows - first);
    float means[kTogether], scales[kTogether];
    for (int row = 0; row < together; ++row) means[row] = moment<false>(x[first + row], width, 0);
    for (int row = 0; row < together; ++row)
      scales[row] = 1 / std::sqrt(moment<true>(x[first + row], width, means[row]) + kLayerNormEpsilon);
    for (int row = 0; row < together; ++row) {
      const float* in = x[first + row];
      float* out = y[first + row];
      const Floats mean = splat(means[row]), scale = splat(scales[row]);
      for (int column = 0; column < width; column += kLanes) {
        const int count = width - column;
        const Floats normal = (load_up_to(in + column, count) - mean) * scale;
        store_up_to(
            out + column, count,
            multiply_add(normal, load_up_to(&weight[column], count), load_up_to(&bias[column], count)));
      }
    }
  }
}

}  // namespace ardy::cpu::ARDY_SIMD_SET
