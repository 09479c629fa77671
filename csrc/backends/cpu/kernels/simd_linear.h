#pragma once

#include <type_traits>

#include "backends/cpu/kernels/simd_tiles.h"

namespace ardy::cpu::ARDY_SIMD_SET {

// Asks for the weights a few cache lines on.
ARDY_SIMD_INLINE void prefetch_near(const Half* weights) {
  prefetch<1>(reinterpret_cast<std::uintptr_t>(weights) + 4 * kCacheLine);
}

// Adds one input's products to a tile's sums. `weights` points into the first of the tile's panels.
template <class Weight, int kRows, int kVectors>
ARDY_SIMD_INLINE void accumulate(Floats (&sums)[kRows][kVectors], const float* const (&x)[kRows],
                                 std::ptrdiff_t input, const Weight* weights, std::ptrdiff_t panel_size) {
  // Whichever of the weights and the inputs are fewer stay in registers. Otherwise the sums would spill.
  constexpr bool kByRow = kVectors <= kRows;
  ARDY_SIMD_FOR(index, kRows * kVectors, {
    const int row = kByRow ? index / kVectors : index % kRows;
    const int vector = kByRow ? index % kVectors : index / kRows;
    const Floats weight =
        load(weights + vector / kPanelVectors * panel_size + vector % kPanelVectors * kLanes);
    sums[row][vector] = multiply_add(splat(x[row][input]), weight, sums[row][vector]);
  });
}

// Every shape of tile sums in the order of the inputs.
template <class Weight>
struct FloatProduct {
  static constexpr int most_rows(int vectors) { return kMostSums / std::max(vectors, 2); }

  template <int kRows, int kPanels>
  ARDY_SIMD static void tile(const LinearBlock& block, int first_row, int panel, Prefetcher ahead) {
    constexpr int kVectors = kPanels * kPanelVectors;
    // A round takes whole cache lines of weights. Unrolling further makes GCC spill sums, unless rows are
    // few.
    constexpr int kBytesPerInput = kPanels * kPanelWidth * sizeof(Weight);
    constexpr int kUnroll = std::max(kRows <= 2 ? 2 : 1, kCacheLine / kBytesPerInput);
    constexpr int kLinesPerRound = kUnroll * kBytesPerInput / kCacheLine;
    const PackedLinear& layer = block.layer;
    const std::ptrdiff_t inputs = layer.inputs();
    const std::ptrdiff_t panel_size = inputs * kPanelWidth;
    const auto* weights = static_cast<const Weight*>(layer.panel(panel));

    const float* x[kRows];
    Floats sums[kRows][kVectors];
    ARDY_SIMD_FOR(row, kRows, {
      x[row] = block.x[first_row + row];
      ARDY_SIMD_FOR(vector, kVectors,
                    { sums[row][vector] = load(layer.panel_bias(panel) + vector * kLanes); });
    });

    std::ptrdiff_t input = 0;
    for (; input + kUnroll <= inputs; input += kUnroll, weights += kUnroll * kPanelWidth) {
      ARDY_SIMD_FOR(line, kLinesPerRound, { ahead.advance(); });
      // Widening makes the wait for a weight longer than a wide tile can hide.
      if constexpr (std::is_same_v<Weight, Half> && kPanels > 2) {
        ARDY_SIMD_FOR(index, kPanels, { prefetch_near(weights + index * panel_size); });
      }
      ARDY_SIMD_FOR(step, kUnroll,
                    { accumulate(sums, x, input + step, weights + step * kPanelWidth, panel_size); });
    }
    if (kUnroll > 1 && input < inputs) accumulate(sums, x, input, weights, panel_size);
    store_tile(block, sums, first_row, panel);
  }
};

ARDY_SIMD inline void linear_block(const LinearBlock& block) {
  block.layer.precision() == Precision::kFp16 ? multiply_block<FloatProduct<Half>>(block)
                                              : multiply_block<FloatProduct<float>>(block);
}

}  // namespace ardy::cpu::ARDY_SIMD_SET
