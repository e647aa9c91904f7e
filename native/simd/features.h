// The words of the vector layer that only the statistics and features use.
//
// u8_subtract_saturate: a - b, or 0.
// u8_any: whether any lane is not 0.
// running_sums: writes the RUNNING_LANES running sums of `values` that follow on from `before`, and
// returns what the next call follows on from. They wrap round.
#pragma once

#include "simd/pixels.h"

#if defined(AL_SET_avx512)

AL_INLINE vu8 u8_subtract_saturate(vu8 a, vu8 b) { return _mm512_subs_epu8(a, b); }
AL_INLINE bool u8_any(vu8 v) { return _mm512_test_epi32_mask(v, v); }

#elif defined(AL_SET_avx2)

AL_INLINE vu8 u8_subtract_saturate(vu8 a, vu8 b) { return _mm256_subs_epu8(a, b); }
AL_INLINE bool u8_any(vu8 v) { return !_mm256_testz_si256(v, v); }

#elif defined(AL_SET_neon)

AL_INLINE vu8 u8_subtract_saturate(vu8 a, vu8 b) { return vqsubq_u8(a, b); }
AL_INLINE bool u8_any(vu8 v) { return vmaxvq_u32(vreinterpretq_u32_u8(v)); }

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

enum { RUNNING_LANES = 1 };
typedef uint32_t vrunning;

AL_INLINE vrunning running_sums(uint32_t *target, const uint32_t *values, vrunning before) {
  return *target = before + *values;
}

#endif

#if defined(AL_SET_avx512) || defined(AL_SET_avx2)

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
