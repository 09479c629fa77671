// The vector operations on x86-64, with AVX2, FMA and F16C.
#pragma once

#include <immintrin.h>

#include <cstdint>
#include <cstring>

#include "backends/cpu/kernels/simd.h"

#define ARDY_SIMD_SET avx2
#define ARDY_SIMD ARDY_TARGET("avx2,fma,f16c")

namespace ardy::cpu::avx2 {

inline constexpr int kLanes = 8;  // the floats in a vector
inline constexpr int kRegisters = 16;

using Floats = __m256;  // with + - * /
using Bytes = __m256i;  // four to a lane
#ifdef ARDY_MSVC
using Ints = __m256i;
ARDY_SIMD_INLINE Floats operator+(Floats a, Floats b) { return _mm256_add_ps(a, b); }
ARDY_SIMD_INLINE Floats operator-(Floats a, Floats b) { return _mm256_sub_ps(a, b); }
ARDY_SIMD_INLINE Floats operator*(Floats a, Floats b) { return _mm256_mul_ps(a, b); }
ARDY_SIMD_INLINE Floats operator/(Floats a, Floats b) { return _mm256_div_ps(a, b); }
ARDY_SIMD_INLINE Floats operator-(Floats x) { return _mm256_xor_ps(x, _mm256_set1_ps(-0.0f)); }
#else
using Ints = std::int32_t __attribute__((vector_size(32)));
#endif

ARDY_SIMD_INLINE Floats splat(float value) { return _mm256_set1_ps(value); }
ARDY_SIMD_INLINE Floats load(const float* source) { return _mm256_loadu_ps(source); }
ARDY_SIMD_INLINE Floats load(const Half* source) {
  return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(source)));
}
ARDY_SIMD_INLINE void store(float* target, Floats value) { _mm256_storeu_ps(target, value); }

ARDY_SIMD_INLINE __m256i first_lanes(int count) {
  return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}
// For fewer than kLanes floats. The other lanes are `rest`.
ARDY_SIMD_INLINE Floats load_first(const float* source, int count, float rest) {
  const __m256i inside = first_lanes(count);
  return _mm256_blendv_ps(splat(rest), _mm256_maskload_ps(source, inside), _mm256_castsi256_ps(inside));
}
ARDY_SIMD_INLINE void store_first(float* target, int count, Floats value) {
  _mm256_maskstore_ps(target, first_lanes(count), value);
}

// a b + c, and c - a b, each rounded once.
ARDY_SIMD_INLINE Floats multiply_add(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
ARDY_SIMD_INLINE Floats multiply_subtract(Floats a, Floats b, Floats c) { return _mm256_fnmadd_ps(a, b, c); }
// These pass on a NaN in `b`.
ARDY_SIMD_INLINE Floats min(Floats a, Floats b) { return _mm256_min_ps(a, b); }
ARDY_SIMD_INLINE Floats max(Floats a, Floats b) { return _mm256_max_ps(a, b); }
ARDY_SIMD_INLINE Floats abs(Floats x) { return _mm256_andnot_ps(splat(-0.0f), x); }
// Moves each float's lowest bits into its exponent.
ARDY_SIMD_INLINE Floats low_bits_as_exponent(Floats x) {
  return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_castps_si256(x), 23));
}

ARDY_SIMD_INLINE float sum_lanes(Floats x) {
  const __m128 four = _mm_add_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
  const __m128 two = _mm_add_ps(four, _mm_movehl_ps(four, four));
  return _mm_cvtss_f32(two) + _mm_cvtss_f32(_mm_movehdup_ps(two));
}
ARDY_SIMD_INLINE float max_lanes(Floats x) {
  const __m128 four = _mm_max_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
  const __m128 two = _mm_max_ps(four, _mm_movehl_ps(four, four));
  return _mm_cvtss_f32(_mm_max_ss(two, _mm_movehdup_ps(two)));
}
// Exchanges the first eight lanes with the last eight.
ARDY_SIMD_INLINE Floats swap_eights(Floats x) { return x; }
// Lane i is the sum of the lanes of x[i].
ARDY_SIMD_INLINE Floats sum_each(const Floats (&x)[kLanes]) {
  const Floats low = _mm256_hadd_ps(_mm256_hadd_ps(x[0], x[1]), _mm256_hadd_ps(x[2], x[3]));
  const Floats high = _mm256_hadd_ps(_mm256_hadd_ps(x[4], x[5]), _mm256_hadd_ps(x[6], x[7]));
  return _mm256_permute2f128_ps(low, high, 0x20) + _mm256_permute2f128_ps(low, high, 0x31);
}

// What add_products() takes an input's lowest code for.
inline constexpr float kLowestCode = 0;

// Stores kLanes codes, counted from the lowest, given as floats in [0, 255]. Ties round to even.
ARDY_SIMD_INLINE void store_codes(std::uint8_t* target, Floats codes) {
  const __m256i whole = _mm256_cvtps_epi32(codes);
  const __m128i words = _mm_packs_epi32(_mm256_castsi256_si128(whole), _mm256_extracti128_si256(whole, 1));
  _mm_storel_epi64(reinterpret_cast<__m128i*>(target), _mm_packus_epi16(words, words));
}
ARDY_SIMD_INLINE Bytes load(const std::int8_t* source) {
  return _mm256_loadu_si256(reinterpret_cast<const Bytes*>(source));
}
// The same four codes in every lane.
ARDY_SIMD_INLINE Bytes splat_codes(const std::uint8_t* source) {
  std::int32_t four = 0;
  std::memcpy(&four, source, sizeof four);
  return _mm256_set1_epi32(four);
}
// Adds kQuads times four products of a code and a weight to each lane. Four at a time are summed in 16 bits,
// which is exact for the weights of a PackedLinear.
inline constexpr int kQuads = 2;
ARDY_SIMD_INLINE Ints add_products(Ints sums, const Bytes (&codes)[kQuads], const Bytes (&weights)[kQuads]) {
  const __m256i fours = _mm256_add_epi16(_mm256_maddubs_epi16(codes[0], weights[0]),
                                         _mm256_maddubs_epi16(codes[1], weights[1]));
  const __m256i products = _mm256_madd_epi16(fours, _mm256_set1_epi16(1));
#ifdef ARDY_MSVC
  return _mm256_add_epi32(sums, products);
#else
  return sums + Ints(products);
#endif
}
ARDY_SIMD_INLINE Floats to_floats(Ints x) { return _mm256_cvtepi32_ps(__m256i(x)); }

}  // namespace ardy::cpu::avx2
