// The vector operations on x86-64 with AVX-512 and VNNI; avx2.h says what each does.
#pragma once

#include <immintrin.h>

#include <cstdint>
#include <cstring>

#include "backends/cpu/kernels/simd.h"

#define ARDY_SIMD_SET avx512
#define ARDY_SIMD ARDY_TARGET("avx512f,avx512dq,avx512vnni,fma")

namespace ardy::cpu::avx512 {

inline constexpr int kLanes = 16;
inline constexpr int kRegisters = 32;

using Floats = __m512;
using Bytes = __m512i;
#ifdef ARDY_MSVC
using Ints = __m512i;
ARDY_SIMD_INLINE Floats operator+(Floats a, Floats b) { return _mm512_add_ps(a, b); }
ARDY_SIMD_INLINE Floats operator-(Floats a, Floats b) { return _mm512_sub_ps(a, b); }
ARDY_SIMD_INLINE Floats operator*(Floats a, Floats b) { return _mm512_mul_ps(a, b); }
ARDY_SIMD_INLINE Floats operator/(Floats a, Floats b) { return _mm512_div_ps(a, b); }
ARDY_SIMD_INLINE Floats operator-(Floats x) { return _mm512_xor_ps(x, _mm512_set1_ps(-0.0f)); }
#else
using Ints = std::int32_t __attribute__((vector_size(64)));
#endif

// The intrinsics without a mask make GCC 12 warn of an uninitialised value. This mask compiles to nothing.
inline constexpr __mmask16 kAll = 0xffff;

ARDY_SIMD_INLINE Floats splat(float value) { return _mm512_set1_ps(value); }
ARDY_SIMD_INLINE Floats load(const float* source) { return _mm512_loadu_ps(source); }
ARDY_SIMD_INLINE Floats load(const Half* source) {
  return _mm512_maskz_cvtph_ps(kAll, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(source)));
}
ARDY_SIMD_INLINE void store(float* target, Floats value) { _mm512_storeu_ps(target, value); }

ARDY_SIMD_INLINE __mmask16 first_lanes(int count) {
  return static_cast<__mmask16>((1U << static_cast<unsigned>(count)) - 1);
}
ARDY_SIMD_INLINE Floats load_first(const float* source, int count, float rest) {
  return _mm512_mask_loadu_ps(splat(rest), first_lanes(count), source);
}
ARDY_SIMD_INLINE void store_first(float* target, int count, Floats value) {
  _mm512_mask_storeu_ps(target, first_lanes(count), value);
}

ARDY_SIMD_INLINE Floats multiply_add(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
ARDY_SIMD_INLINE Floats multiply_subtract(Floats a, Floats b, Floats c) { return _mm512_fnmadd_ps(a, b, c); }
ARDY_SIMD_INLINE Floats min(Floats a, Floats b) { return _mm512_maskz_min_ps(kAll, a, b); }
ARDY_SIMD_INLINE Floats max(Floats a, Floats b) { return _mm512_maskz_max_ps(kAll, a, b); }
ARDY_SIMD_INLINE Floats abs(Floats x) { return _mm512_abs_ps(x); }
ARDY_SIMD_INLINE Floats low_bits_as_exponent(Floats x) {
  return _mm512_castsi512_ps(_mm512_maskz_slli_epi32(kAll, _mm512_castps_si512(x), 23));
}

// Exchanges the lanes that lie kDistance apart.
template <int kDistance>
ARDY_SIMD_INLINE Floats swapped(Floats x) {
  const __m512i lanes = _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
  return _mm512_maskz_permutexvar_ps(kAll, _mm512_xor_si512(lanes, _mm512_set1_epi32(kDistance)), x);
}
ARDY_SIMD_INLINE float sum_lanes(Floats x) {
  x = x + swapped<8>(x);
  x = x + swapped<4>(x);
  x = x + swapped<2>(x);
  return _mm512_cvtss_f32(x + swapped<1>(x));
}
ARDY_SIMD_INLINE float max_lanes(Floats x) {
  x = max(x, swapped<8>(x));
  x = max(x, swapped<4>(x));
  x = max(x, swapped<2>(x));
  return _mm512_cvtss_f32(max(x, swapped<1>(x)));
}
ARDY_SIMD_INLINE Floats swap_eights(Floats x) { return swapped<8>(x); }
ARDY_SIMD_INLINE Floats add_neighbours(Floats a, Floats b) {
  return _mm512_maskz_shuffle_ps(kAll, a, b, 0x88) + _mm512_maskz_shuffle_ps(kAll, a, b, 0xdd);
}
// Adds each vector's halves, and goes on in the order of AVX2.
ARDY_SIMD_INLINE Floats sum_each(const Floats (&x)[kLanes]) {
  Floats y[8];
  ARDY_UNROLL(8)
  for (int at = 0; at < 8; ++at)
    y[at] = _mm512_maskz_shuffle_f32x4(kAll, x[at], x[at + 8], 0x44) +
            _mm512_maskz_shuffle_f32x4(kAll, x[at], x[at + 8], 0xee);
  const Floats low = add_neighbours(add_neighbours(y[0], y[1]), add_neighbours(y[2], y[3]));
  const Floats high = add_neighbours(add_neighbours(y[4], y[5]), add_neighbours(y[6], y[7]));
  return _mm512_mask_blend_ps(0xf0f0, low + swapped<4>(low), high + swapped<4>(high));
}

inline constexpr float kLowestCode = 0;

ARDY_SIMD_INLINE void store_codes(std::uint8_t* target, Floats codes) {
  _mm_storeu_si128(reinterpret_cast<__m128i*>(target),
                   _mm512_maskz_cvtusepi32_epi8(kAll, _mm512_maskz_cvtps_epi32(kAll, codes)));
}
ARDY_SIMD_INLINE Bytes load(const std::int8_t* source) { return _mm512_loadu_si512(source); }
ARDY_SIMD_INLINE Bytes splat_codes(const std::uint8_t* source) {
  std::int32_t four = 0;
  std::memcpy(&four, source, sizeof four);
  return _mm512_set1_epi32(four);
}
inline constexpr int kQuads = 1;
ARDY_SIMD_INLINE Ints add_products(Ints sums, const Bytes (&codes)[kQuads], const Bytes (&weights)[kQuads]) {
#ifdef ARDY_MSVC
  return _mm512_dpbusd_epi32(sums, codes[0], weights[0]);
#else
  // Around the intrinsic, GCC copies every sum to another register and back.
  asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(codes[0]), "v"(weights[0]));
  return sums;
#endif
}
ARDY_SIMD_INLINE Floats to_floats(Ints x) { return _mm512_maskz_cvtepi32_ps(kAll, __m512i(x)); }

}  // namespace ardy::cpu::avx512
