#include <algorithm>
#include <cstdint>
#include <cstring>

#include "backends/cpu/kernels/portable.h"
#include "backends/cpu/kernels/portable_math.h"

namespace ardy::cpu::portable {
namespace {

constexpr int kPanelWidth = PackedLinear::kPanelWidth;
// A slice of a panel is widened once, and stays in the first-level cache while a batch of rows uses it.
constexpr int kSliceInputs = 128;
constexpr int kBatchRows = 64;

using Sums = float[kPanelWidth];

// The fp32 weights [count, kPanelWidth] of a panel from input `first` on, in `buffer` if they need widening.
const float* weight_slice(const PackedLinear& layer, int panel, int first, int count, float* buffer) {
  if (layer.precision() == Precision::kFp32)
    return static_cast<const float*>(layer.panel(panel)) + first * kPanelWidth;
  const auto* halves = static_cast<const Half*>(layer.panel(panel)) + first * kPanelWidth;
  for (int index = 0; index < count * kPanelWidth; ++index) buffer[index] = widen(halves[index]);
  return buffer;
}

// Adds `count` inputs' products to the sums of kRows rows, in the order of the inputs.
template <int kRows>
void accumulate(Sums* sums, const float* const* x, const float* weights, int count) {
  Sums registers[kRows];
  std::memcpy(registers, sums, sizeof registers);
  for (int input = 0; input < count; ++input, weights += kPanelWidth) {
    for (int row = 0; row < kRows; ++row) {
      const float value = x[row][input];
      // Unrolled before vectorising, this loop would be vectorised across the inputs instead.
      ARDY_UNROLL(4)
      for (int lane = 0; lane < kPanelWidth; ++lane) {
        registers[row][lane] = multiply_add(value, weights[lane], registers[row][lane]);
      }
    }
  }
  std::memcpy(sums, registers, sizeof registers);
}

void activate(Activation activation, Sums& sums) {
  switch (activation) {
    case Activation::kNone:
      break;
    case Activation::kGelu:
      for (float& sum : sums) sum = gelu(sum);
      break;
    case Activation::kRelu:
      for (float& sum : sums) sum = relu(sum);
      break;
  }
}

void finish(const LinearBlock& block, Sums& sums, int row, int panel) {
  activate(block.epilogue.activation, sums);
  const int column = panel * kPanelWidth;
  const int count = std::min(kPanelWidth, block.layer.outputs() - column);
  if (const ConstRows residual = block.epilogue.residual; residual) {
    for (int lane = 0; lane < count; ++lane) sums[lane] += residual[row][column + lane];
  }
  std::copy_n(sums, count, block.y[row] + column);
}

void linear_batch(const LinearBlock& block, int panel, int first_row, int rows) {
  const PackedLinear& layer = block.layer;
  Sums sums[kBatchRows];
  for (int row = 0; row < rows; ++row) std::copy_n(layer.panel_bias(panel), kPanelWidth, sums[row]);

  for (int first = 0; first < layer.inputs(); first += kSliceInputs) {
    const int count = std::min(kSliceInputs, layer.inputs() - first);
    float buffer[kSliceInputs * kPanelWidth];
    const float* weights = weight_slice(layer, panel, first, count, buffer);
    for (int row = 0; row < rows; row += 2) {
      const float* const x[] = {block.x[first_row + row] + first,
                                block.x[first_row + std::min(row + 1, rows - 1)] + first};
      if (row + 1 < rows) {
        accumulate<2>(sums + row, x, weights, count);
      } else {
        accumulate<1>(sums + row, x, weights, count);
      }
    }
  }
  for (int row = 0; row < rows; ++row) finish(block, sums[row], first_row + row, panel);
}

void int8_row(const LinearBlock& block, int panel, int row) {
  const PackedLinear& layer = block.layer;
  const auto* weights = static_cast<const std::int8_t*>(layer.panel(panel));
  const std::uint8_t* codes = block.quantized[row];
  std::int32_t products[kPanelWidth] = {};
  for (int input = 0; input < layer.inputs(); input += 4, codes += 4, weights += 4 * kPanelWidth) {
    for (int lane = 0; lane < kPanelWidth; ++lane) {
      for (int part = 0; part < 4; ++part) products[lane] += codes[part] * weights[4 * lane + part];
    }
  }
  const auto [zero, step] = block.quantized.scales[row];
  Sums sums;
  for (int lane = 0; lane < kPanelWidth; ++lane) {
    sums[lane] =
        multiply_add(static_cast<float>(products[lane]), step * layer.panel_steps(panel)[lane],
                     multiply_add(zero, layer.panel_totals(panel)[lane], layer.panel_bias(panel)[lane]));
  }
  finish(block, sums, row, panel);
}

}  // namespace

void linear_block(const LinearBlock& block) {
  for (int panel = block.first_panel; panel < block.end_panel; ++panel) {
    for (int row = 0; row < block.rows; row += kBatchRows) {
      linear_batch(block, panel, row, std::min(kBatchRows, block.rows - row));
    }
  }
}

void quantize(ConstRows x, int rows, int inputs, QuantizedRows out) {
  for (int row = 0; row < rows; ++row) {
    const float* in = x[row];
    float low = 0, high = 0;
    for (int column = 0; column < inputs; ++column) {
      low = std::min(low, in[column]);
      high = std::max(high, in[column]);
    }
    const float step = code_step(low, high) + sum_of(inputs, [=](int column) { return in[column] * 0; });
    std::transform(in, in + inputs, out[row], [low, per_step = 1 / step](float value) {
      return low_byte_of_nearest((value - low) * per_step);
    });
    out.scales[row] = {low, step};
  }
}

void int8_block(const LinearBlock& block) {
  for (int panel = block.first_panel; panel < block.end_panel; ++panel) {
    for (int row = 0; row < block.rows; ++row) int8_row(block, panel, row);
  }
}

}  // namespace ardy::cpu::portable
