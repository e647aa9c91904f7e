// The vector layer for Arm's NEON: 16 bytes a vector. portable.h explains each function.
#pragma once

#include <arm_neon.h>

#if !defined(__aarch64__)
#include "simd/armv7.h"
#endif

typedef uint8x16_t vu8;
typedef int16x8_t vi16;
typedef struct {
  int32x4_t low, high;
} vwide;
typedef struct {
  int16x8_t low, high;
} vsums;
typedef float32x4_t vf32;

AL_INLINE vi16 as_signed(uint16x8_t v) { return vreinterpretq_s16_u16(v); }
AL_INLINE uint16x8_t as_unsigned(vi16 v) { return vreinterpretq_u16_s16(v); }
AL_INLINE vi16 widen(uint8x8_t v) { return as_signed(vmovl_u8(v)); }
AL_INLINE vf32 keep_where(uint32x4_t mask, vf32 v) {
  return vreinterpretq_f32_u32(vandq_u32(mask, vreinterpretq_u32_f32(v)));
}
AL_INLINE vwide add_product(vwide sum, vi16 v, int16_t weight) {
  return (vwide){vmlal_n_s16(sum.low, vget_low_s16(v), weight),
                 vmlal_high_n_s16(sum.high, v, weight)};
}

// Bytes

AL_INLINE vu8 u8_load(const uint8_t *p) { return vld1q_u8(p); }
AL_INLINE void u8_store(uint8_t *p, vu8 v) { vst1q_u8(p, v); }
AL_INLINE vu8 u8_splat(uint8_t value) { return vdupq_n_u8(value); }
AL_INLINE vu8 u8_add_saturate(vu8 a, vu8 b) { return vqaddq_u8(a, b); }
AL_INLINE vu8 u8_where_greater(vu8 a, vu8 b, vu8 value) { return vandq_u8(vcgtq_u8(a, b), value); }
AL_INLINE vu8 u8_from_i16(vi16 low, vi16 high) { return vqmovun_high_s16(vqmovun_s16(low), high); }

AL_INLINE void shuffle_bytes(uint8_t *target, const uint8_t *window, const uint8_t *picks) {
  const uint8x16x2_t table = {{vld1q_u8(window), vld1q_u8(window + 16)}};
  vst1q_u8(target, vqtbl2q_u8(table, vld1q_u8(picks)));
}

AL_INLINE vu8 i8_from_i16(vi16 low, vi16 high) {
  return vreinterpretq_u8_s8(vqmovn_high_s16(vqmovn_s16(low), high));
}

typedef struct {
  uint8x16x4_t quarters[4];
} byte_table;
AL_INLINE byte_table byte_table_load(const uint8_t *p) {
  return (byte_table){
      {vld1q_u8_x4(p), vld1q_u8_x4(p + 64), vld1q_u8_x4(p + 128), vld1q_u8_x4(p + 192)}};
}
// An index past a quarter's 64 bytes gives 0.
AL_INLINE vu8 u8_lookup(const byte_table *table, vu8 v) {
  vu8 entries = vqtbl4q_u8(table->quarters[0], v);
  for (int k = 1; k < 4; k++)
    entries =
        vorrq_u8(entries, vqtbl4q_u8(table->quarters[k], vsubq_u8(v, u8_splat((uint8_t)(64 * k)))));
  return entries;
}

// 16-bit integers. What may wrap round is done unsigned, where C allows it.

AL_INLINE vi16 i16_load(const int16_t *p) { return vld1q_s16(p); }
AL_INLINE vi16 i16_load_u8(const uint8_t *p) { return widen(vld1_u8(p)); }
AL_INLINE void i16_store(int16_t *p, vi16 v) { vst1q_s16(p, v); }
AL_INLINE vi16 i16_splat(int16_t value) { return vdupq_n_s16(value); }
AL_INLINE vi16 i16_add(vi16 a, vi16 b) {
  return as_signed(vaddq_u16(as_unsigned(a), as_unsigned(b)));
}
AL_INLINE vi16 i16_add_pairs(vu8 v) { return as_signed(vpaddlq_u8(v)); }
AL_INLINE vi16 i16_multiply_add(vi16 sum, vi16 a, vi16 b) {
  return as_signed(vmlaq_u16(as_unsigned(sum), as_unsigned(a), as_unsigned(b)));
}
AL_INLINE vi16 i16_add_saturate(vi16 a, vi16 b) { return vqaddq_s16(a, b); }
AL_INLINE vi16 i16_abs_saturate(vi16 v) { return vqabsq_s16(v); }
AL_INLINE vi16 i16_min_unsigned(vi16 a, vi16 b) {
  return as_signed(vminq_u16(as_unsigned(a), as_unsigned(b)));
}
AL_INLINE vi16 i16_shift_right_unsigned(vi16 v, int shift) {
  return as_signed(vshlq_u16(as_unsigned(v), vdupq_n_s16((int16_t)-shift)));
}
AL_INLINE vi16 i16_from_f32(vf32 low, vf32 high) {
  return vmovn_high_s32(vmovn_s32(vcvtq_s32_f32(low)), vcvtq_s32_f32(high));
}
AL_INLINE vi16 i16_from_wide(vwide v, int shift) {
  const int32x4_t left = vdupq_n_s32(-shift);
  return vqmovn_high_s32(vqmovn_s32(vshlq_s32(v.low, left)), vshlq_s32(v.high, left));
}

// 16-bit sums of bytes

AL_INLINE vsums sums_splat(int16_t value) { return (vsums){i16_splat(value), i16_splat(value)}; }
AL_INLINE vsums add_byte_product(vsums sum, vu8 v, int8_t weight) {
  return (vsums){i16_multiply_add(sum.low, widen(vget_low_u8(v)), i16_splat(weight)),
                 i16_multiply_add(sum.high, as_signed(vmovl_high_u8(v)), i16_splat(weight))};
}
AL_INLINE vsums sums_add_products(vsums sum, vu8 a, vu8 b, const int8_t weights[2]) {
  return add_byte_product(add_byte_product(sum, a, weights[0]), b, weights[1]);
}
AL_INLINE vu8 u8_from_sums(vsums v) { return u8_from_i16(v.low, v.high); }
AL_INLINE void i16_from_sums(vsums v, vi16 halves[2]) {
  halves[0] = v.low;
  halves[1] = v.high;
}

// 32-bit sums

AL_INLINE vwide wide_splat(int32_t value) {
  return (vwide){vdupq_n_s32(value), vdupq_n_s32(value)};
}
AL_INLINE vwide wide_add_products(vwide sum, vi16 a, vi16 b, const int16_t weights[2]) {
  return add_product(add_product(sum, a, weights[0]), b, weights[1]);
}

// Floats

AL_INLINE vf32 f32_load(const float *p) { return vld1q_f32(p); }
AL_INLINE vf32 f32_load_u8(const uint8_t *p) {
  uint32_t four;
  memcpy(&four, p, sizeof four);
  return vcvtq_f32_u32(vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(four)))));
}
AL_INLINE vf32 f32_load_i8(const int8_t *p) {
  uint32_t four;
  memcpy(&four, p, sizeof four);
  return vcvtq_f32_s32(vmovl_s16(vget_low_s16(vmovl_s8(vcreate_s8(four)))));
}
AL_INLINE vf32 f32_load_i16(const int16_t *p) { return vcvtq_f32_s32(vmovl_s16(vld1_s16(p))); }
AL_INLINE void f32_store(float *p, vf32 v) { vst1q_f32(p, v); }
AL_INLINE vf32 f32_splat(float value) { return vdupq_n_f32(value); }
AL_INLINE vf32 f32_add(vf32 a, vf32 b) { return vaddq_f32(a, b); }
AL_INLINE vf32 f32_subtract(vf32 a, vf32 b) { return vsubq_f32(a, b); }
AL_INLINE vf32 f32_multiply(vf32 a, vf32 b) { return vmulq_f32(a, b); }
AL_INLINE vf32 f32_divide(vf32 a, vf32 b) { return vdivq_f32(a, b); }
AL_INLINE vf32 f32_multiply_add(vf32 sum, vf32 a, vf32 b) { return vfmaq_f32(sum, a, b); }
AL_INLINE vf32 f32_weigh(vf32 v, vf32 weight) {
  return keep_where(vmvnq_u32(vceqzq_f32(weight)), vmulq_f32(v, weight));
}
AL_INLINE vf32 f32_abs(vf32 v) { return vabsq_f32(v); }
AL_INLINE vf32 f32_sqrt(vf32 v) { return vsqrtq_f32(v); }
AL_INLINE vf32 f32_greater(vf32 a, vf32 b) { return keep_where(vcgtq_f32(a, b), f32_splat(1)); }
AL_INLINE vf32 f32_round(vf32 v) { return vrndnq_f32(v); }

AL_INLINE vf32 f32_clamp(vf32 v, float low, float high) {
  const vf32 number = keep_where(vceqq_f32(v, v), v);
  return vminq_f32(vmaxq_f32(number, f32_splat(low)), f32_splat(high));
}

AL_INLINE void f32_gather_pairs(const float *p, const int32_t *offsets, vf32 *first, vf32 *second) {
  const vf32 low = vcombine_f32(vld1_f32(p + offsets[0]), vld1_f32(p + offsets[1]));
  const vf32 high = vcombine_f32(vld1_f32(p + offsets[2]), vld1_f32(p + offsets[3]));
  *first = vuzp1q_f32(low, high);
  *second = vuzp2q_f32(low, high);
}

AL_INLINE vf32 f32_gather_quads(const float *p, const int32_t *offsets) {
  return vld1q_f32(p + offsets[0]);
}

AL_INLINE void f32_scatter_quads(float *p, int32_t stride, vf32 v) {
  (void)stride;
  vst1q_f32(p, v);
}
