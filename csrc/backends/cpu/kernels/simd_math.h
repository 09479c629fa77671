// The vector kernels, in the simd_*.h files, are written once over the few operations that avx2.h, avx512.h
// and neon.h each define. Each instruction set's source file includes its operations and then the kernels,
// which land in the namespace ARDY_SIMD_SET.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numbers>

#include "backends/cpu/kernels/memory.h"
#include "backends/cpu/kernels/polynomials.h"

namespace ardy::cpu::ARDY_SIMD_SET {

// A sum along a row is kept in 16 parts, whatever the vectors' width, so that AVX2 and AVX-512 give the same
// bits.
inline constexpr int kParts = 16;
inline constexpr int kPartVectors = kParts / kLanes;

// Asks for a cache line in the first or second level. It takes no pointer, since nothing need lie there.
template <int kLevel>
ARDY_SIMD_INLINE void prefetch(std::uintptr_t address) {
  const auto* line = reinterpret_cast<const char*>(address);  // NOLINT(performance-no-int-to-ptr)
#ifdef ARDY_MSVC
  _mm_prefetch(line, kLevel == 1 ? _MM_HINT_T0 : _MM_HINT_T1);
#else
  __builtin_prefetch(line, 0, 4 - kLevel);
#endif
}

// Reads at most `count` floats. The other lanes are `rest`.
ARDY_SIMD_INLINE Floats load_up_to(const float* source, int count, float rest = 0) {
  if (count >= kLanes) [[likely]]
    return load(source);
  return load_first(source, count, rest);
}

ARDY_SIMD_INLINE void store_up_to(float* target, int count, Floats value) {
  if (count >= kLanes) [[likely]]
    return store(target, value);
  store_first(target, count, value);
}

// The functions below change several vectors in place, a step at a time. One vector's chain of steps is too
// long for the processor to overlap it with the next one's.
template <int kCount, std::size_t kTerms>
ARDY_SIMD_INLINE void polynomial(const float (&coefficients)[kTerms], Floats (&x)[kCount]) {
  Floats sums[kCount];
  for (Floats& sum : sums) sum = splat(coefficients[0]);
  ARDY_UNROLL(8)
  for (std::size_t term = 1; term < kTerms; ++term) {
    for (int at = 0; at < kCount; ++at) sums[at] = multiply_add(sums[at], x[at], splat(coefficients[term]));
  }
  for (int at = 0; at < kCount; ++at) x[at] = sums[at];
}

// 2^x for x in [-127, 127], where -127 gives exactly 0.
template <int kCount>
ARDY_SIMD_INLINE void exp2_in_range(Floats (&x)[kCount]) {
  Floats shifted[kCount];
  for (int at = 0; at < kCount; ++at) shifted[at] = x[at] + splat(kExponentShift);
  for (int at = 0; at < kCount; ++at) x[at] = x[at] - (shifted[at] - splat(kExponentShift));
  polynomial(kExp2Fraction, x);
  for (int at = 0; at < kCount; ++at) x[at] = x[at] * low_bits_as_exponent(shifted[at]);
}

ARDY_SIMD_INLINE Floats relu(Floats x) { return max(splat(0), x); }

// x P(Z < x) = relu(x) - |x| P(Z > |x|), for a standard normal Z.
template <int kCount>
ARDY_SIMD_INLINE void gelu(Floats (&x)[kCount]) {
  Floats distances[kCount], tails[kCount];
  for (int at = 0; at < kCount; ++at) tails[at] = distances[at] = min(splat(kNormalTailEnd), abs(x[at]));
  polynomial(kLog2NormalTail, tails);
  exp2_in_range(tails);
  for (int at = 0; at < kCount; ++at) x[at] = multiply_subtract(distances[at], tails[at], relu(x[at]));
}

// Underflows to 0 and saturates at 2^127.
ARDY_SIMD_INLINE Floats exp(Floats x) {
  Floats power[] = {min(splat(127), max(splat(-127), x * splat(std::numbers::log2e_v<float>)))};
  exp2_in_range(power);
  return power[0];
}

}  // namespace ardy::cpu::ARDY_SIMD_SET
