// The vector layer for AVX-512 F, BW, DQ and VL: 64 bytes a vector.
// portable.h explains each function.
#pragma once

#include "simd/vector/x86.h"

typedef __m512i vu8;
typedef __m512i vi16;
// `low` holds the sums of the first four lanes of each part, and `high` those of the last four.
typedef struct {
  __m512i low, high;
} vwide;
// The same, with the first and last eight.
typedef struct {
  __m512i low, high;
} vsums;
typedef __m512 vf32;

// A pack alternates between its two sources, 8 bytes at a time. This puts them one after the other.
AL_INLINE __m512i in_order(__m512i packed) {
  return _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), packed);
}
AL_INLINE vf32 join_parts(__m128 a, __m128 b, __m128 c, __m128 d) {
  vf32 v = _mm512_castps128_ps512(a);
  v = _mm512_insertf32x4(v, b, 1);
  v = _mm512_insertf32x4(v, c, 2);
  return _mm512_insertf32x4(v, d, 3);
}
AL_INLINE __m512i gather_parts(const uint8_t *p, const int32_t *offsets) {
  __m512i v = _mm512_castsi128_si512(load_part(p + offsets[0]));
  v = _mm512_inserti32x4(v, load_part(p + offsets[1]), 1);
  v = _mm512_inserti32x4(v, load_part(p + offsets[2]), 2);
  return _mm512_inserti32x4(v, load_part(p + offsets[3]), 3);
}
AL_INLINE __m512i load_parts(const uint8_t *p, int stride) {
  return gather_parts(p, (const int32_t[]){0, stride, 2 * stride, 3 * stride});
}
AL_INLINE __m256i load_two_parts(const void *p) { return _mm256_loadu_si256((const __m256i *)p); }
AL_INLINE __m512i add_pair_products(__m512i sum, __m512i pairs, const int16_t *weights) {
  return _mm512_add_epi32(sum, _mm512_madd_epi16(pairs, _mm512_set1_epi32(weight_pair(weights))));
}

// Bytes

AL_INLINE vu8 u8_load(const uint8_t *p) { return _mm512_loadu_si512(p); }
AL_INLINE void u8_store(uint8_t *p, vu8 v) { _mm512_storeu_si512(p, v); }
AL_INLINE vu8 u8_splat(uint8_t value) { return _mm512_set1_epi8((char)value); }
AL_INLINE vu8 u8_add_saturate(vu8 a, vu8 b) { return _mm512_adds_epu8(a, b); }
AL_INLINE vu8 u8_where_greater(vu8 a, vu8 b, vu8 value) {
  return _mm512_maskz_mov_epi8(_mm512_cmpgt_epu8_mask(a, b), value);
}
AL_INLINE vu8 u8_from_i16(vi16 low, vi16 high) { return in_order(_mm512_packus_epi16(low, high)); }

AL_INLINE vu8 i8_from_i16(vi16 low, vi16 high) { return in_order(_mm512_packs_epi16(low, high)); }

// The widest shuffle looks among 64 words. Word i has entry i in its low byte, and entry 128 + i in
// its high one.
typedef struct {
  __m512i words[4];
} byte_table;

AL_INLINE byte_table byte_table_load(const uint8_t *p) {
  byte_table table;
  for (int k = 0; k < 4; k++) {
    const __m512i high = _mm512_cvtepu8_epi16(load_two_parts(p + 128 + 32 * k));
    table.words[k] = _mm512_or_si512(_mm512_cvtepu8_epi16(load_two_parts(p + 32 * k)),
                                     _mm512_slli_epi16(high, 8));
  }
  return table;
}

AL_INLINE __m512i look_up_words(const byte_table *table, __m512i index) {
  return _mm512_mask_mov_epi16(_mm512_permutex2var_epi16(table->words[0], index, table->words[1]),
                               _mm512_test_epi16_mask(index, _mm512_set1_epi16(64)),
                               _mm512_permutex2var_epi16(table->words[2], index, table->words[3]));
}

AL_INLINE vu8 u8_lookup(const byte_table *table, vu8 v) {
  const __m512i even = look_up_words(table, v), odd = look_up_words(table, _mm512_srli_epi16(v, 8));
  const uint64_t odd_bytes = UINT64_C(0xaaaaaaaaaaaaaaaa);
  const __m512i low = _mm512_mask_mov_epi8(even, odd_bytes, _mm512_slli_epi16(odd, 8)),
                high = _mm512_mask_mov_epi8(_mm512_srli_epi16(even, 8), odd_bytes, odd);
  return _mm512_mask_mov_epi8(low, _mm512_movepi8_mask(v), high);
}

// 16-bit integers

AL_INLINE vi16 i16_load(const int16_t *p) { return _mm512_loadu_si512(p); }
AL_INLINE vi16 i16_load_u8(const uint8_t *p) { return _mm512_cvtepu8_epi16(load_two_parts(p)); }
AL_INLINE void i16_store(int16_t *p, vi16 v) { _mm512_storeu_si512(p, v); }
AL_INLINE vi16 i16_splat(int16_t value) { return _mm512_set1_epi16(value); }
AL_INLINE vi16 i16_add(vi16 a, vi16 b) { return _mm512_add_epi16(a, b); }
AL_INLINE vi16 i16_add_pairs(vu8 v) { return _mm512_maddubs_epi16(v, u8_splat(1)); }
AL_INLINE vi16 i16_multiply_add(vi16 sum, vi16 a, vi16 b) {
  return i16_add(sum, _mm512_mullo_epi16(a, b));
}
AL_INLINE vi16 i16_add_saturate(vi16 a, vi16 b) { return _mm512_adds_epi16(a, b); }
AL_INLINE vi16 i16_min_unsigned(vi16 a, vi16 b) { return _mm512_min_epu16(a, b); }
AL_INLINE vi16 i16_abs_saturate(vi16 v) {
  return i16_min_unsigned(_mm512_abs_epi16(v), i16_splat(INT16_MAX));
}
AL_INLINE vi16 i16_shift_right_unsigned(vi16 v, int shift) {
  return _mm512_srl_epi16(v, _mm_cvtsi32_si128(shift));
}
AL_INLINE vi16 i16_from_f32(vf32 low, vf32 high) {
  return in_order(_mm512_packs_epi32(_mm512_cvttps_epi32(low), _mm512_cvttps_epi32(high)));
}
AL_INLINE vi16 i16_from_wide(vwide v, int shift) {
  const __m512i count = _mm512_set1_epi32(shift);
  return _mm512_packs_epi32(_mm512_srav_epi32(v.low, count), _mm512_srav_epi32(v.high, count));
}

// 16-bit sums of bytes

AL_INLINE vsums sums_splat(int16_t value) { return (vsums){i16_splat(value), i16_splat(value)}; }
AL_INLINE vsums sums_add_products(vsums sum, vu8 a, vu8 b, const int8_t weights[2]) {
  const vi16 pair = i16_splat(byte_weight_pair(weights));
  return (vsums){i16_add(sum.low, _mm512_maddubs_epi16(_mm512_unpacklo_epi8(a, b), pair)),
                 i16_add(sum.high, _mm512_maddubs_epi16(_mm512_unpackhi_epi8(a, b), pair))};
}
AL_INLINE vu8 u8_from_sums(vsums v) { return _mm512_packus_epi16(v.low, v.high); }
AL_INLINE void i16_from_sums(vsums v, vi16 halves[2]) {
  halves[0] = _mm512_permutex2var_epi64(v.low, _mm512_setr_epi64(0, 1, 8, 9, 2, 3, 10, 11), v.high);
  halves[1] =
      _mm512_permutex2var_epi64(v.low, _mm512_setr_epi64(4, 5, 12, 13, 6, 7, 14, 15), v.high);
}

// 32-bit sums

AL_INLINE vwide wide_splat(int32_t value) {
  return (vwide){_mm512_set1_epi32(value), _mm512_set1_epi32(value)};
}
AL_INLINE vwide wide_add_products(vwide sum, vi16 a, vi16 b, const int16_t weights[2]) {
  return (vwide){add_pair_products(sum.low, _mm512_unpacklo_epi16(a, b), weights),
                 add_pair_products(sum.high, _mm512_unpackhi_epi16(a, b), weights)};
}

// Floats

AL_INLINE vf32 f32_load(const float *p) { return _mm512_loadu_ps(p); }
AL_INLINE vf32 f32_load_u8(const uint8_t *p) {
  return _mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(load_part(p)));
}
AL_INLINE vf32 f32_load_i8(const int8_t *p) {
  return _mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(load_part(p)));
}
AL_INLINE vf32 f32_load_i16(const int16_t *p) {
  return _mm512_cvtepi32_ps(_mm512_cvtepi16_epi32(load_two_parts(p)));
}
AL_INLINE void f32_store(float *p, vf32 v) { _mm512_storeu_ps(p, v); }
AL_INLINE vf32 f32_splat(float value) { return _mm512_set1_ps(value); }
AL_INLINE vf32 f32_add(vf32 a, vf32 b) { return _mm512_add_ps(a, b); }
AL_INLINE vf32 f32_subtract(vf32 a, vf32 b) { return _mm512_sub_ps(a, b); }
AL_INLINE vf32 f32_multiply(vf32 a, vf32 b) { return _mm512_mul_ps(a, b); }
AL_INLINE vf32 f32_divide(vf32 a, vf32 b) { return _mm512_div_ps(a, b); }
AL_INLINE vf32 f32_multiply_add(vf32 sum, vf32 a, vf32 b) { return _mm512_fmadd_ps(a, b, sum); }
AL_INLINE vf32 f32_weigh(vf32 v, vf32 weight) {
  return _mm512_maskz_mov_ps(_mm512_cmp_ps_mask(weight, f32_splat(0), _CMP_NEQ_UQ),
                             _mm512_mul_ps(v, weight));
}
AL_INLINE vf32 f32_abs(vf32 v) { return _mm512_andnot_ps(f32_splat(-0.0f), v); }
AL_INLINE vf32 f32_sqrt(vf32 v) { return _mm512_sqrt_ps(v); }
AL_INLINE vf32 f32_greater(vf32 a, vf32 b) {
  return _mm512_maskz_mov_ps(_mm512_cmp_ps_mask(a, b, _CMP_GT_OQ), f32_splat(1));
}
AL_INLINE vf32 f32_round(vf32 v) {
  return _mm512_roundscale_ps(v, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

AL_INLINE vf32 f32_clamp(vf32 v, float low, float high) {
  const vf32 number = _mm512_maskz_mov_ps(_mm512_cmp_ps_mask(v, v, _CMP_EQ_OQ), v);
  return _mm512_min_ps(_mm512_max_ps(number, f32_splat(low)), f32_splat(high));
}

AL_INLINE vf32 load_pairs_into_parts(const float *p, const int32_t *offsets) {
  return join_parts(load_two_pairs(p, offsets), load_two_pairs(p, offsets + 4),
                    load_two_pairs(p, offsets + 8), load_two_pairs(p, offsets + 12));
}

AL_INLINE void f32_gather_pairs(const float *p, const int32_t *offsets, vf32 *first, vf32 *second) {
  const vf32 low = load_pairs_into_parts(p, offsets), high = load_pairs_into_parts(p, offsets + 2);
  *first = _mm512_shuffle_ps(low, high, _MM_SHUFFLE(2, 0, 2, 0));
  *second = _mm512_shuffle_ps(low, high, _MM_SHUFFLE(3, 1, 3, 1));
}

AL_INLINE vf32 f32_gather_quads(const float *p, const int32_t *offsets) {
  return join_parts(_mm_loadu_ps(p + offsets[0]), _mm_loadu_ps(p + offsets[1]),
                    _mm_loadu_ps(p + offsets[2]), _mm_loadu_ps(p + offsets[3]));
}

AL_INLINE void f32_scatter_quads(float *p, int32_t stride, vf32 v) {
  _mm_storeu_ps(p, _mm512_castps512_ps128(v));
  _mm_storeu_ps(p + stride, _mm512_extractf32x4_ps(v, 1));
  _mm_storeu_ps(p + 2 * stride, _mm512_extractf32x4_ps(v, 2));
  _mm_storeu_ps(p + 3 * stride, _mm512_extractf32x4_ps(v, 3));
}
