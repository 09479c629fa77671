#pragma once

#include "backends/cpu/kernels/simd_tiles.h"

namespace ardy::cpu::ARDY_SIMD_SET {

struct Int8Product {
  // Two quads at a time take more registers for weights, and leave none for a wide tile.
  static constexpr int most_rows(int vectors) {
    return kQuads == 1 ? kMostSums / std::max(vectors, 2) : vectors == 2 ? 4 : 0;
  }

  template <int kRows, int kPanels>
  ARDY_SIMD static void tile(const LinearBlock& block, int first_row, int panel, Prefetcher ahead) {
    constexpr int kVectors = kPanels * kPanelVectors;
    constexpr int kStep = 4 * kQuads;
    const PackedLinear& layer = block.layer;
    const auto* weights = static_cast<const std::int8_t*>(layer.panel(panel));
    const QuantizedRows x = block.quantized.from(first_row);
    const std::ptrdiff_t inputs = whole_groups(layer.inputs());
    const std::ptrdiff_t panel_size = inputs * kPanelWidth;

    Ints sums[kRows][kVectors] = {};
    for (std::ptrdiff_t input = 0; input < inputs; input += kStep, weights += kStep * kPanelWidth) {
      ARDY_SIMD_FOR(line, kQuads * kPanels, { ahead.advance(); });
      Bytes columns[kVectors][kQuads];
      ARDY_SIMD_FOR(vector, kVectors, {
        const std::int8_t* first =
            weights + vector / kPanelVectors * panel_size + vector % kPanelVectors * 4 * kLanes;
        for (int quad = 0; quad < kQuads; ++quad)
          columns[vector][quad] = load(first + quad * 4 * kPanelWidth);
      });
      ARDY_SIMD_FOR(row, kRows, {
        Bytes codes[kQuads];
        for (int quad = 0; quad < kQuads; ++quad) codes[quad] = splat_codes(x[row] + input + 4 * quad);
        ARDY_SIMD_FOR(vector, kVectors,
                      { sums[row][vector] = add_products(sums[row][vector], codes, columns[vector]); });
      });
    }

    Floats results[kRows][kVectors];
    ARDY_SIMD_FOR(row, kRows, {
      ARDY_SIMD_FOR(vector, kVectors, {
        const int column = vector * kLanes;
        const Floats offset =
            multiply_add(splat(x.scales[row].zero), load(layer.panel_totals(panel) + column),
                         load(layer.panel_bias(panel) + column));
        const Floats scale = splat(x.scales[row].step) * load(layer.panel_steps(panel) + column);
        results[row][vector] = multiply_add(to_floats(sums[row][vector]), scale, offset);
      });
    });
    store_tile(block, results, first_row, panel);
  }
};

ARDY_SIMD inline void quantize(ConstRows x, int rows, int inputs, QuantizedRows out) {
  for (int row = 0; row < rows; ++row) {
    const float* in = x[row];
    Floats lowest = splat(0), highest = splat(0), not_finite = splat(0);
    for (int column = 0; column < inputs; column += kLanes) {
      const Floats value = load_up_to(in + column, inputs - column);
      lowest = min(lowest, value);
      highest = max(highest, value);
      not_finite = not_finite + value * splat(0);
    }
    const float low = -max_lanes(-lowest);
    const float step = code_step(low, max_lanes(highest)) + sum_lanes(not_finite);
    const Floats per_step = splat(1 / step);
    std::uint8_t* codes = out[row];
    for (int column = 0; column < inputs; column += kLanes) {
      store_codes(codes + column, (load_up_to(in + column, inputs - column) - splat(low)) * per_step);
    }
    out.scales[row] = {low - kLowestCode * step, step};
  }
}

ARDY_SIMD inline void int8_block(const LinearBlock& block) { multiply_block<Int8Product>(block); }

}  // namespace ardy::cpu::ARDY_SIMD_SET
