// The int8 scheme. Each output's weights have a scale of their own, and so has each row of inputs, so a row's
// result does not depend on the others. All sums of products are exact.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace ardy::cpu {

// Inputs go through the kernels in groups of eight. AVX2 sums the products of inputs 0, 1, 4 and 5 of a group
// in 16 bits, and likewise those of the rest. Weights are scaled so that among any such four, neither the
// positive nor the negative ones add up to more than kMostOfFour. Nothing can then saturate, and since large
// weights are rarely neighbours, the steps are finer than with 7 bits.
inline constexpr int kInt8Group = 8;
inline constexpr int kHighestCode = 255;
inline constexpr int kMostOfFour = INT16_MAX / kHighestCode;

constexpr int whole_groups(int inputs) { return (inputs + kInt8Group - 1) / kInt8Group * kInt8Group; }

// Whole cache lines, since codes are stored a vector at a time. Their number is odd, or all rows would
// compete for the same places in the cache.
constexpr int code_stride(int inputs) { return (inputs + 63) / 128 * 128 + 64; }

// For a row whose values lie in [low, high], a range that includes 0. Never so small that 1 / step overflows.
constexpr float code_step(float low, float high) { return std::max((high - low) / kHighestCode, 1e-30f); }

// An input is zero + step * code. The step of a row that is not finite is NaN.
struct RowScale {
  float zero;
  float step;
};

// A view of rows of codes, code_stride() apart. Only the instruction set that wrote them can read them.
struct QuantizedRows {
  std::uint8_t* codes = nullptr;
  int stride = 0;
  RowScale* scales = nullptr;

  std::uint8_t* operator[](int row) const { return codes + static_cast<std::ptrdiff_t>(row) * stride; }
  [[nodiscard]] QuantizedRows from(int row) const { return {(*this)[row], stride, scales + row}; }
};

}  // namespace ardy::cpu
