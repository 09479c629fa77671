// The vector operations on 64-bit ARM; avx2.h says what each does. A vector is a pair of registers, which
// makes 16 vectors of 8 floats, as with AVX2, so that the same tiles suit both.
#pragma once

#include <arm_neon.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "backends/cpu/kernels/simd.h"

#define ARDY_SIMD_SET neon
#define ARDY_SIMD

namespace ardy::cpu::neon {

inline constexpr int kLanes = 8;  // the floats in a vector
inline constexpr int kRegisters = 16;

struct Floats {
  float32x4_t low, high;
};
struct Ints {
  int32x4_t low, high;
};
struct Bytes {
  int8x16_t low, high;
};

ARDY_SIMD_INLINE Floats operator+(Floats a, Floats b) { return {a.low + b.low, a.high + b.high}; }
ARDY_SIMD_INLINE Floats operator-(Floats a, Floats b) { return {a.low - b.low, a.high - b.high}; }
ARDY_SIMD_INLINE Floats operator*(Floats a, Floats b) { return {a.low * b.low, a.high * b.high}; }
ARDY_SIMD_INLINE Floats operator/(Floats a, Floats b) { return {a.low / b.low, a.high / b.high}; }
ARDY_SIMD_INLINE Floats operator-(Floats x) { return {-x.low, -x.high}; }

ARDY_SIMD_INLINE Floats splat(float value) { return {vdupq_n_f32(value), vdupq_n_f32(value)}; }
ARDY_SIMD_INLINE Floats load(const float* source) { return {vld1q_f32(source), vld1q_f32(source + 4)}; }
ARDY_SIMD_INLINE Floats load(const Half* source) {
  const float16x8_t halves = vreinterpretq_f16_u16(vld1q_u16(source));
  return {vcvt_f32_f16(vget_low_f16(halves)), vcvt_high_f32_f16(halves)};
}
ARDY_SIMD_INLINE void store(float* target, Floats value) {
  vst1q_f32(target, value.low);
  vst1q_f32(target + 4, value.high);
}

ARDY_SIMD_INLINE Floats load_first(const float* source, int count, float rest) {
  float lanes[kLanes];
  for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = lane < count ? source[lane] : rest;
  return load(lanes);
}
ARDY_SIMD_INLINE void store_first(float* target, int count, Floats value) {
  float lanes[kLanes];
  store(lanes, value);
  std::copy_n(lanes, count, target);
}

ARDY_SIMD_INLINE Floats multiply_add(Floats a, Floats b, Floats c) {
  return {vfmaq_f32(c.low, a.low, b.low), vfmaq_f32(c.high, a.high, b.high)};
}
ARDY_SIMD_INLINE Floats multiply_subtract(Floats a, Floats b, Floats c) {
  return {vfmsq_f32(c.low, a.low, b.low), vfmsq_f32(c.high, a.high, b.high)};
}
ARDY_SIMD_INLINE Floats min(Floats a, Floats b) {
  return {vminq_f32(a.low, b.low), vminq_f32(a.high, b.high)};
}
ARDY_SIMD_INLINE Floats max(Floats a, Floats b) {
  return {vmaxq_f32(a.low, b.low), vmaxq_f32(a.high, b.high)};
}
ARDY_SIMD_INLINE Floats abs(Floats x) { return {vabsq_f32(x.low), vabsq_f32(x.high)}; }
ARDY_SIMD_INLINE Floats low_bits_as_exponent(Floats x) {
  return {vreinterpretq_f32_u32(vshlq_n_u32(vreinterpretq_u32_f32(x.low), 23)),
          vreinterpretq_f32_u32(vshlq_n_u32(vreinterpretq_u32_f32(x.high), 23))};
}

ARDY_SIMD_INLINE float sum_lanes(Floats x) { return vaddvq_f32(x.low + x.high); }
ARDY_SIMD_INLINE float max_lanes(Floats x) { return vmaxvq_f32(vmaxq_f32(x.low, x.high)); }
ARDY_SIMD_INLINE Floats swap_eights(Floats x) { return x; }
ARDY_SIMD_INLINE float32x4_t sum_each_of_four(const Floats* x) {
  return vpaddq_f32(vpaddq_f32(x[0].low + x[0].high, x[1].low + x[1].high),
                    vpaddq_f32(x[2].low + x[2].high, x[3].low + x[3].high));
}
ARDY_SIMD_INLINE Floats sum_each(const Floats (&x)[kLanes]) {
  return {sum_each_of_four(x), sum_each_of_four(x + 4)};
}

// SDOT takes both sides as signed.
inline constexpr float kLowestCode = -128;

ARDY_SIMD_INLINE void store_codes(std::uint8_t* target, Floats codes) {
  const int16x8_t words = vqmovn_high_s32(vqmovn_s32(vcvtnq_s32_f32(codes.low)), vcvtnq_s32_f32(codes.high));
  vst1_u8(target, veor_u8(vqmovun_s16(words), vdup_n_u8(0x80)));
}
ARDY_SIMD_INLINE Bytes load(const std::int8_t* source) { return {vld1q_s8(source), vld1q_s8(source + 16)}; }
ARDY_SIMD_INLINE Bytes splat_codes(const std::uint8_t* source) {
  std::int32_t four = 0;
  std::memcpy(&four, source, sizeof four);
  const int8x16_t codes = vreinterpretq_s8_s32(vdupq_n_s32(four));
  return {codes, codes};
}
// Only for processors with the dot-product extension, which neon.cpp looks for.
ARDY_SIMD_INLINE int32x4_t add_dots(int32x4_t sums, int8x16_t a, int8x16_t b) {
#ifdef __ARM_FEATURE_DOTPROD
  return vdotq_s32(sums, a, b);
#else
  // Compilers disagree on how one function may enable the extension's intrinsics; assemblers agree on this.
  asm(".arch armv8.2-a+dotprod\n\tsdot %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(a), "w"(b));
  return sums;
#endif
}
inline constexpr int kQuads = 1;
ARDY_SIMD_INLINE Ints add_products(Ints sums, const Bytes (&codes)[kQuads], const Bytes (&weights)[kQuads]) {
  return {add_dots(sums.low, codes[0].low, weights[0].low),
          add_dots(sums.high, codes[0].high, weights[0].high)};
}
ARDY_SIMD_INLINE Floats to_floats(Ints x) { return {vcvtq_f32_s32(x.low), vcvtq_f32_s32(x.high)}; }

}  // namespace ardy::cpu::neon
