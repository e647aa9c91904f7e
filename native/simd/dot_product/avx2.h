// Sums of products for AVX2, on pairs of int16. Its 8-bit product saturates, so it cannot be exact.
#pragma once

// Of 16 registers, a product of integers needs one more than a fused multiply-add.
#define F32_TILE_PIXELS(vectors) ((vectors) == 1 ? 8 : 12 / (vectors))
#define SUM_TILE_PIXELS(vectors) ((vectors) == 1 ? 8 : (vectors) == 2 ? 6 : 3)

// With __m256i's 64-bit lanes, gcc keeps each sum in two types and runs out of registers.
typedef uint32_t vsum __attribute__((vector_size(32)));
typedef __m256i vtaps;

AL_INLINE vf32 f32_limit(vf32 v, vf32 low, vf32 high) {
  return _mm256_min_ps(high, _mm256_max_ps(low, v));
}
AL_INLINE vf32 f32_raise(vf32 v, vf32 low) { return _mm256_max_ps(low, v); }
AL_INLINE vf32 f32_load_first(const float *p, ptrdiff_t count) {
  return _mm256_maskload_ps(p, _mm256_cmpgt_epi32(_mm256_set1_epi32((int)count),
                                                  _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)));
}
AL_INLINE vf32 f32_in_register(vf32 v) {
  __asm__("" : "+x"(v));
  return v;
}

AL_INLINE vsum sum_load(const int32_t *p) { return (vsum)_mm256_loadu_si256((const __m256i *)p); }
AL_INLINE vsum sum_add_scalar(vsum v, int32_t n) { return v + (uint32_t)n; }

AL_INLINE vsum sum_add_products(vsum sum, vtaps pixels, vtaps weights) {
  return sum + (vsum)_mm256_madd_epi16(pixels, weights);
}

enum { ROUNDING_SATURATES = false };
AL_INLINE vf32 sum_to_f32(vsum v) { return _mm256_cvtepi32_ps((__m256i)v); }
AL_INLINE vsum sum_from_f32(vf32 v) { return (vsum)_mm256_cvtps_epi32(v); }

AL_INLINE vu8 sums_to_bytes(const vsum v[4], vi16 offset, vu8 span, vu8 low) {
  const __m256i bytes = _mm256_packus_epi16(
      _mm256_adds_epi16(_mm256_packs_epi32((__m256i)v[0], (__m256i)v[1]), offset),
      _mm256_adds_epi16(_mm256_packs_epi32((__m256i)v[2], (__m256i)v[3]), offset));
  return _mm256_permutevar8x32_epi32(_mm256_add_epi8(_mm256_min_epu8(bytes, span), low),
                                     _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

AL_INLINE void u8_store_quarters(uint8_t *p, vu8 v, int first, int count) {
  const __m128i half = first < 2 ? _mm256_castsi256_si128(v) : _mm256_extracti128_si256(v, 1);
  if (count == 4) {
    u8_store(p, v);
  } else if (count == 2) {
    _mm_storeu_si128((__m128i *)p, half);
  } else {
    const int64_t quarter = first % 2 ? half[1] : half[0];
    memcpy(p, &quarter, sizeof quarter);
  }
}

AL_INLINE vtaps taps_load(const void *p) { return _mm256_loadu_si256(p); }
AL_INLINE vtaps taps_splat(int32_t lane) { return _mm256_set1_epi32(lane); }
AL_INLINE vtaps taps_push(vtaps taps, const uint8_t *bytes, uint8_t flip) {
  const __m256i first =
      _mm256_xor_si256(_mm256_cvtepu8_epi32(load_half_part(bytes)), taps_splat(flip));
  return _mm256_or_si256(_mm256_slli_epi32(taps, 16), first);
}
