// What follows a matrix product's sums: the activation, the residual and the store.
#pragma once

#include <algorithm>

#include "backends/cpu/kernels/dispatch.h"
#include "backends/cpu/kernels/simd_math.h"

namespace ardy::cpu::ARDY_SIMD_SET {

inline constexpr int kPanelWidth = PackedLinear::kPanelWidth;

// Activates kCount vectors of a row of y, from `column` on, and adds the residual. The row ends at `end`.
template <int kCount>
ARDY_SIMD_INLINE void activate_run(Activation activation, float* y, const float* residual, int column,
                                   int end) {
  Floats run[kCount];
  for (int at = 0; at < kCount; ++at)
    run[at] = load_up_to(y + column + at * kLanes, kCount > 1 ? kLanes : end - column);
  if (activation == Activation::kGelu) {
    gelu(run);
  } else {
    for (Floats& value : run) value = relu(value);
  }
  for (int at = 0; at < kCount; ++at, column += kLanes) {
    const int count = kCount > 1 ? kLanes : end - column;
    store_up_to(y + column, count, residual ? run[at] + load_up_to(residual + column, count) : run[at]);
  }
}

// Applies the epilogue to the block's part of y. Along whole rows that takes a third less time than by tiles.
ARDY_SIMD inline void activate(const LinearBlock& block) {
  constexpr int kRun = 4;
  const auto [activation, residuals] = block.epilogue;
  const int end = std::min(block.layer.outputs(), block.end_panel * kPanelWidth);
  for (int row = 0; row < block.rows; ++row) {
    float* y = block.y[row];
    const float* residual = residuals ? residuals[row] : nullptr;
    int column = block.first_panel * kPanelWidth;
    for (; column + kRun * kLanes <= end; column += kRun * kLanes)
      activate_run<kRun>(activation, y, residual, column, end);
    for (; column < end; column += kLanes) activate_run<1>(activation, y, residual, column, end);
  }
}

// The residual follows the activation, so with one it is left to activate().
ARDY_SIMD_INLINE ConstRows residual_of_tiles(const LinearBlock& block) {
  return block.epilogue.activation == Activation::kNone ? block.epilogue.residual : ConstRows{};
}

// For a `tile` [rows, vectors] that overhangs the outputs.
ARDY_SIMD ARDY_NEVER_INLINE void store_last_tile(const LinearBlock& block, const Floats* tile, int rows,
                                                 int vectors, int first_row, int panel) {
  const ConstRows residual = residual_of_tiles(block);
  const int end = block.layer.outputs();
  for (int row = first_row; row < first_row + rows; ++row, tile += vectors) {
    const Floats* value = tile;
    for (int column = panel * kPanelWidth; column < end; column += kLanes, ++value) {
      const int count = end - column;
      store_up_to(block.y[row] + column, count,
                  residual ? *value + load_up_to(residual[row] + column, count) : *value);
    }
  }
}

template <int kRows, int kVectors>
ARDY_SIMD_INLINE void store_tile(const LinearBlock& block, const Floats (&sums)[kRows][kVectors],
                                 int first_row, int panel) {
  const int column = panel * kPanelWidth;
  if (column + kVectors * kLanes > block.layer.outputs()) {
    Floats tile[kRows * kVectors];
    ARDY_SIMD_FOR(index, kRows * kVectors, { tile[index] = sums[index / kVectors][index % kVectors]; });
    return store_last_tile(block, tile, kRows, kVectors, first_row, panel);
  }
  const ConstRows residual = residual_of_tiles(block);
  ARDY_SIMD_FOR(row, kRows, {
    float* out = block.y[first_row + row];
    const float* added = residual ? residual[first_row + row] : nullptr;
    ARDY_SIMD_FOR(vector, kVectors, {
      const int at = column + vector * kLanes;
      const Floats sum = sums[row][vector];
      store(out + at, added ? sum + load(added + at) : sum);
    });
  });
}

}  // namespace ardy::cpu::ARDY_SIMD_SET
