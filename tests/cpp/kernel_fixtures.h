#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <random>
#include <vector>

#include "backends/cpu/kernels/dispatch.h"
#include "guarded_floats.h"

namespace ardy::cpu::fixtures {

inline constexpr Activation kActivations[] = {Activation::kNone, Activation::kGelu, Activation::kRelu};

template <class Test>
void on_each_instruction_set(Test test) {
  for (const Kernels* kernels : supported_kernels()) SUBCASE(kernels->name) test(*kernels);
}

inline void linear(const Kernels& kernels, ThreadPool& pool, const PackedLinear& layer, ConstRows x, Rows y,
                   int rows, Epilogue epilogue) {
  Int8Scratch scratch;
  cpu::linear(kernels, pool, layer, x, y, rows, epilogue, scratch);
}

inline std::mt19937 generator;

// Random rows with NaNs between them and a protected page after the last, which expose stray accesses.
class Matrix {
 public:
  Matrix(int rows, int columns, float mean = 0)
      : rows_(rows), columns_(columns), floats_(rows * (columns + kGap)) {
    std::fill_n(floats_.data, rows * (columns + kGap), NAN);
    view = {floats_.data + kGap, columns + kGap};
    std::normal_distribution<float> normal(mean);
    for (int row = 0; row < rows; ++row)
      std::generate_n(view[row], columns, [&] { return normal(generator); });
  }
  Matrix(const Matrix&) = delete;
  ~Matrix() {
    bool gaps_untouched = true;
    for (int row = 0; row < rows_; ++row) {
      gaps_untouched &=
          std::all_of(view[row] - kGap, view[row], [](float value) { return std::isnan(value); });
    }
    CHECK(gaps_untouched);
  }

  std::span<float> operator[](int row) const { return {view[row], static_cast<std::size_t>(columns_)}; }
  void copy_from(const Matrix& other) {
    for (int row = 0; row < rows_; ++row) std::ranges::copy(other[row], view[row]);
  }

  Rows view;

 private:
  static constexpr int kGap = 3;
  int rows_;
  int columns_;
  GuardedFloats floats_;
};

inline bool same_bits(std::span<const float> a, std::span<const float> b) {
  return std::memcmp(a.data(), b.data(), a.size_bytes()) == 0;
}

// Relative where the expected value is above 1. Fails on NaN.
inline void require_close(double actual, double expected, double tolerance) {
  if (std::abs(actual - expected) <= tolerance * std::max(1.0, std::abs(expected))) return;
  FAIL(actual, " differs from ", expected, " by ", actual - expected);
}

inline double half_value(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  const double sign = bits >> 15 ? -1 : 1;
  if (exponent == 31) return fraction ? NAN : sign * INFINITY;
  return sign * (exponent ? std::ldexp(1024 + fraction, exponent - 25) : std::ldexp(fraction, -24));
}

inline double activate(Activation activation, double x) {
  if (activation == Activation::kGelu) return x / 2 * std::erfc(-x / std::sqrt(2.0));
  return activation == Activation::kRelu ? std::max(x, 0.0) : x;
}

// Packed from a misaligned range of a wider matrix's columns.
struct RandomLayer {
  RandomLayer(int outputs, int inputs, bool half, bool biased, Precision widest = Precision::kFp32)
      : bias(1, biased ? outputs : 0) {
    const int stride = inputs + 5;
    const int size = half ? 2 : 4;
    std::vector<char> bytes(1 + outputs * stride * size, -1);
    for (int index = 0; index < outputs * inputs; ++index) {
      const auto bits = static_cast<std::uint16_t>((0x2400 + generator() % 0xc00) | (generator() & 0x8000));
      const auto value = static_cast<float>(half_value(bits) * (half ? 1 : 1.0001));
      char* target = &bytes[1 + (index / inputs * stride + index % inputs) * size];
      half ? std::memcpy(target, &bits, 2) : std::memcpy(target, &value, 4);
      weights.push_back(value);
    }
    packed = PackedLinear({bytes.data() + 1, half, outputs, inputs, stride}, bias[0], widest);
  }

  double affine(std::span<const float> x, int output) const {
    double sum = bias[0].empty() ? 0 : bias[0][output];
    for (std::size_t input = 0; input < x.size(); ++input)
      sum += weights[output * x.size() + input] * x[input];
    return sum;
  }

  Matrix bias;
  std::vector<double> weights;
  PackedLinear packed;
};

}  // namespace ardy::cpu::fixtures
