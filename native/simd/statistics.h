// The words of the vector layer that only the statistics and features use.
//
// u8_subtract_saturate: a - b, or 0.
// u8_any: whether any lane is not 0.
// u8_lowest_lane: the lowest of a vector's bytes.
// totals_add: adds a vector's bytes, or their squares, to 32-bit totals in any order.
// totals_sum: the sum of the totals, which wraps round.
// running_sums: writes the RUNNING_LANES running sums of `values` that follow on from `before`, and
// returns what the next call follows on from. They wrap round.
#pragma once

#include "simd/pixels.h"

#if defined(AL_USES_AVX512)

AL_INLINE vu8 u8_subtract_saturate(vu8 a, vu8 b) { return _mm512_subs_epu8(a, b); }
AL_INLINE bool u8_any(vu8 v) { return _mm512_test_epi32_mask(v, v); }
AL_INLINE __m256i half_of(vu8 v, bool high) {
  return high ? _mm512_extracti64x4_epi64(v, 1) : _mm512_castsi512_si256(v);
}
#define FOLD_HALVES(name, v) _mm256_##name(half_of(v, false), half_of(v, true))

#elif defined(AL_USES_AVX2)

AL_INLINE vu8 u8_subtract_saturate(vu8 a, vu8 b) { return _mm256_subs_epu8(a, b); }
AL_INLINE bool u8_any(vu8 v) { return !_mm256_testz_si256(v, v); }
#define FOLD_HALVES(name, v) (v)

#elif defined(AL_USES_NEON)

AL_INLINE vu8 u8_subtract_saturate(vu8 a, vu8 b) { return vqsubq_u8(a, b); }
AL_INLINE bool u8_any(vu8 v) { return vmaxvq_u32(vreinterpretq_u32_u8(v)); }
AL_INLINE uint8_t u8_lowest_lane(vu8 v) { return vminvq_u8(v); }

typedef uint32x4_t vtotals;
AL_INLINE vtotals totals_zero(void) { return vdupq_n_u32(0); }
AL_INLINE vtotals totals_add(vtotals totals, vu8 v, bool squares) {
  if (!squares) return vpadalq_u16(totals, vpaddlq_u8(v));
  return vaddq_u32(totals, vpadalq_u16(vpaddlq_u16(vmull_u8(vget_low_u8(v), vget_low_u8(v))),
                                       vmull_high_u8(v, v)));
}
AL_INLINE uint32_t totals_sum(vtotals totals) { return vaddvq_u32(totals); }

enum { RUNNING_LANES = 4 };
typedef uint32x4_t vrunning;

AL_INLINE vrunning running_sums(uint32_t *target, const uint32_t *values, vrunning before) {
  uint32x4_t v = vld1q_u32(values);
  v = vaddq_u32(v, vextq_u32(vdupq_n_u32(0), v, 3));
  v = vaddq_u32(v, vextq_u32(vdupq_n_u32(0), v, 2));
  vst1q_u32(target, vaddq_u32(before, v));
  return vaddq_u32(before, vdupq_laneq_u32(v, 3));
}

#else

AL_INLINE vu8 u8_subtract_saturate(vu8 a, vu8 b) {
  RETURN_LANES(vu8, a.lane[i] > b.lane[i] ? a.lane[i] - b.lane[i] : 0);
}
AL_INLINE bool u8_any(vu8 v) { return memcmp(&v, &(vu8){0}, sizeof v); }
AL_INLINE uint8_t u8_lowest_lane(vu8 v) {
  uint8_t lowest = UINT8_MAX;
  FOR_LANES(v) lowest = v.lane[i] < lowest ? v.lane[i] : lowest;
  return lowest;
}

typedef uint32_t vtotals;
AL_INLINE vtotals totals_zero(void) { return 0; }
AL_INLINE vtotals totals_add(vtotals totals, vu8 v, bool squares) {
  FOR_LANES(v) totals += squares ? v.lane[i] * v.lane[i] : v.lane[i];
  return totals;
}
AL_INLINE uint32_t totals_sum(vtotals totals) { return totals; }

enum { RUNNING_LANES = 1 };
typedef uint32_t vrunning;

AL_INLINE vrunning running_sums(uint32_t *target, const uint32_t *values, vrunning before) {
  return *target = before + *values;
}

#endif

#if defined(AL_USES_AVX512) || defined(AL_USES_AVX2)

AL_INLINE uint8_t u8_lowest_lane(vu8 v) {
  const __m256i two = FOLD_HALVES(min_epu8, v);
  const __m128i part = _mm_min_epu8(_mm256_castsi256_si128(two), _mm256_extracti128_si256(two, 1));
  return (uint8_t)_mm_cvtsi128_si32(_mm_minpos_epu16(_mm_min_epu8(part, _mm_srli_epi16(part, 8))));
}

typedef vu8 vtotals;
AL_INLINE vtotals totals_zero(void) { return u8_splat(0); }
AL_INLINE vtotals totals_add(vtotals totals, vu8 v, bool squares) {
  if (!squares) return X86(add_epi32, totals, X86(sad_epu8, v, u8_splat(0)));
  const vi16 even = i16_even(v), odd = X86(srli_epi16, v, 8);
  return X86(add_epi32, totals,
             X86(add_epi32, X86(madd_epi16, even, even), X86(madd_epi16, odd, odd)));
}
AL_INLINE uint32_t totals_sum(vtotals totals) {
  const __m256i two = FOLD_HALVES(add_epi32, totals);
  __m128i part = _mm_add_epi32(_mm256_castsi256_si128(two), _mm256_extracti128_si256(two, 1));
  part = _mm_add_epi32(part, _mm_srli_si128(part, 8));
  return (uint32_t)_mm_cvtsi128_si32(_mm_add_epi32(part, _mm_srli_si128(part, 4)));
}

#if defined(AL_USES_AVX512)

enum { RUNNING_LANES = 16 };
typedef __m512i vrunning;

AL_INLINE vrunning running_sums(uint32_t *target, const uint32_t *values, vrunning before) {
  const __m512i lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  __m512i v = _mm512_loadu_si512(values);
#pragma GCC unroll 4
  for (int step = 1; step < RUNNING_LANES; step *= 2) {
    const __m512i earlier = _mm512_sub_epi32(lanes, _mm512_set1_epi32(step));
    v = _mm512_add_epi32(v, _mm512_maskz_permutexvar_epi32((uint16_t)(0xffff << step), earlier, v));
  }
  _mm512_storeu_si512(target, _mm512_add_epi32(before, v));
  return _mm512_add_epi32(before, _mm512_permutexvar_epi32(_mm512_set1_epi32(15), v));
}

#else

enum { RUNNING_LANES = 8 };
typedef __m256i vrunning;

AL_INLINE vrunning running_sums(uint32_t *target, const uint32_t *values, vrunning before) {
  __m256i v = _mm256_loadu_si256((const __m256i *)values);
  v = _mm256_add_epi32(v, _mm256_slli_si256(v, 4));
  v = _mm256_add_epi32(v, _mm256_slli_si256(v, 8));
  const __m256i totals = _mm256_shuffle_epi32(v, _MM_SHUFFLE(3, 3, 3, 3));
  const __m256i swapped = _mm256_permute2x128_si256(totals, totals, 1);
  v = _mm256_add_epi32(v, _mm256_blend_epi32(_mm256_setzero_si256(), swapped, 0xF0));
  _mm256_storeu_si256((__m256i *)target, _mm256_add_epi32(before, v));
  return _mm256_add_epi32(before, _mm256_add_epi32(totals, swapped));
}

#endif
#endif
