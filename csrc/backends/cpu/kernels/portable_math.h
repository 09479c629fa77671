#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <numbers>

#include "backends/cpu/kernels/polynomials.h"
#include "base/compiler.h"

namespace ardy::cpu::portable {

inline float multiply_add(float a, float b, float c) {
#if defined(FP_FAST_FMAF) || defined(__ARM_FEATURE_FMA)
  return std::fma(a, b, c);
#else
  return a * b + c;
#endif
}

// The sum of term(0) to term(count - 1), kept in several lanes so that it vectorises.
template <class Term>
float sum_of(int count, Term term) {
  constexpr int kLanes = 8;
  float lanes[kLanes] = {};
  for (int round = 0; round < count / kLanes; ++round) {
    ARDY_UNROLL(1)
    for (int lane = 0; lane < kLanes; ++lane) lanes[lane] += term(round * kLanes + lane);
  }
  float sum = 0;
  for (int index = count / kLanes * kLanes; index < count; ++index) sum += term(index);
  for (const float lane : lanes) sum += lane;
  return sum;
}

// IEEE fp16 to fp32, exactly and without branches.
inline float widen(std::uint16_t half) {
#if defined(__aarch64__) && defined(__ARM_FP16_FORMAT_IEEE)
  __fp16 value;
  std::memcpy(&value, &half, sizeof value);
  return value;
#else
  constexpr std::uint32_t kRebias = (127U - 15U) << 23U;
  const std::int32_t magnitude = static_cast<std::int32_t>(half & 0x7fffU);
  const std::uint32_t is_subnormal = -static_cast<std::uint32_t>(magnitude < 0x0400);
  const std::uint32_t is_not_finite = -static_cast<std::uint32_t>(magnitude >= 0x7c00);
  const std::uint32_t normal = ((half & 0x7fffU) << 13U) + kRebias + (is_not_finite & kRebias);
  const auto subnormal = std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24f);
  return std::bit_cast<float>((half & 0x8000u) << 16U | (subnormal & is_subnormal) |
                              (normal & ~is_subnormal));
#endif
}

// Rounds ties to even. Unlike a cast, it is defined for every float.
inline std::uint8_t low_byte_of_nearest(float x) {
  return static_cast<std::uint8_t>(std::bit_cast<std::uint32_t>(x + 0x1.8p23f));
}

template <std::size_t kTerms>
float polynomial(const float (&coefficients)[kTerms], float x) {
  float sum = coefficients[0];
  for (std::size_t term = 1; term < kTerms; ++term) sum = multiply_add(sum, x, coefficients[term]);
  return sum;
}

// 2^x for x in [-127, 127], where -127 gives exactly 0.
inline float exp2_in_range(float x) {
  const float shifted = x + kExponentShift;
  const auto whole_power = std::bit_cast<float>(std::bit_cast<std::uint32_t>(shifted) << 23U);
  return polynomial(kExp2Fraction, x - (shifted - kExponentShift)) * whole_power;
}

// Underflows to 0 and saturates at 2^127.
inline float exp(float x) {
  return exp2_in_range(std::clamp(x * std::numbers::log2e_v<float>, -127.0f, 127.0f));
}

inline float relu(float x) { return std::max(x, 0.0f); }

// x P(Z < x) = relu(x) - |x| P(Z > |x|), for a standard normal Z.
inline float gelu(float x) {
  const float distance = std::min(std::abs(x), kNormalTailEnd);
  return multiply_add(-distance, exp2_in_range(polynomial(kLog2NormalTail, distance)), relu(x));
}

}  // namespace ardy::cpu::portable
