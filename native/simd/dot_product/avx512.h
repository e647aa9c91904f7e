// Sums of products for AVX-512: on pairs of int16, or with VNNI on four uint8 times four int8.
#pragma once

#define F32_TILE_PIXELS(vectors) ((vectors) == 4 ? 6 : 8)
#define SUM_TILE_PIXELS(vectors) F32_TILE_PIXELS(vectors)

// See avx2.h for why this is no __m512i.
typedef int32_t vsum __attribute__((vector_size(64)));
typedef __m512i vtaps;

AL_INLINE vf32 f32_limit(vf32 v, vf32 low, vf32 high) {
  return _mm512_min_ps(high, _mm512_max_ps(low, v));
}
AL_INLINE vf32 f32_raise(vf32 v, vf32 low) { return _mm512_max_ps(low, v); }
AL_INLINE vf32 f32_load_first(const float *p, ptrdiff_t count) {
  return _mm512_maskz_loadu_ps((uint16_t)((1u << count) - 1), p);
}

// Half a vector takes half the time on processors that compute 32 bytes at once.
#define HAS_HALF_VECTORS
AL_INLINE vf32 f32_load_half(const float *p) { return _mm512_castps256_ps512(_mm256_loadu_ps(p)); }
AL_INLINE void f32_store_half(float *p, vf32 v) { _mm256_storeu_ps(p, _mm512_castps512_ps256(v)); }
AL_INLINE vf32 f32_multiply_add_half(vf32 sum, vf32 a, vf32 b) {
  return _mm512_castps256_ps512(_mm256_fmadd_ps(
      _mm512_castps512_ps256(a), _mm512_castps512_ps256(b), _mm512_castps512_ps256(sum)));
}

AL_INLINE vf32 f32_in_register(vf32 v) {
#if defined(__AVX512F__)
  __asm__("" : "+v"(v));
#endif
  return v;
}

AL_INLINE vsum sum_load(const int32_t *p) { return (vsum)_mm512_loadu_si512(p); }
AL_INLINE vsum sum_add_scalar(vsum v, int32_t n) {
  return (vsum)_mm512_add_epi32((__m512i)v, _mm512_set1_epi32(n));
}

AL_INLINE vsum sum_add_products(vsum sum, vtaps pixels, vtaps weights) {
#if defined(AL_SET_avx512vnni)
  return (vsum)_mm512_dpbusd_epi32((__m512i)sum, pixels, weights);
#else
  return (vsum)_mm512_add_epi32((__m512i)sum, _mm512_madd_epi16(pixels, weights));
#endif
}

enum { ROUNDING_SATURATES = false };
AL_INLINE vf32 sum_to_f32(vsum v) { return _mm512_cvtepi32_ps((__m512i)v); }
AL_INLINE vsum sum_from_f32(vf32 v) { return (vsum)_mm512_cvtps_epi32(v); }

AL_INLINE vu8 sums_to_bytes(const vsum v[4], vi16 offset, vu8 span, vu8 low) {
  const __m512i bytes = _mm512_packus_epi16(
      _mm512_adds_epi16(_mm512_packs_epi32((__m512i)v[0], (__m512i)v[1]), offset),
      _mm512_adds_epi16(_mm512_packs_epi32((__m512i)v[2], (__m512i)v[3]), offset));
  const __m512i order = _mm512_set_epi32(15, 11, 7, 3, 14, 10, 6, 2, 13, 9, 5, 1, 12, 8, 4, 0);
  return _mm512_permutexvar_epi32(order, _mm512_add_epi8(_mm512_min_epu8(bytes, span), low));
}

AL_INLINE void u8_store_quarters(uint8_t *p, vu8 v, int first, int count) {
  if (count == 4) {
    u8_store(p, v);
  } else if (count == 2) {
    _mm256_storeu_si256((__m256i *)p,
                        first ? _mm512_extracti64x4_epi64(v, 1) : _mm512_castsi512_si256(v));
  } else {
    _mm_storeu_si128((__m128i *)p, first == 0   ? _mm512_castsi512_si128(v)
                                   : first == 1 ? _mm512_extracti32x4_epi32(v, 1)
                                   : first == 2 ? _mm512_extracti32x4_epi32(v, 2)
                                                : _mm512_extracti32x4_epi32(v, 3));
  }
}

AL_INLINE vtaps taps_load(const void *p) { return _mm512_loadu_si512(p); }
AL_INLINE vtaps taps_splat(int32_t lane) { return _mm512_set1_epi32(lane); }
AL_INLINE vtaps taps_push(vtaps taps, const uint8_t *bytes, uint8_t flip) {
  const __m512i first = _mm512_xor_si512(_mm512_cvtepu8_epi32(load_part(bytes)), taps_splat(flip));
  return _mm512_or_si512(_mm512_slli_epi32(taps, 32 / TAP_DEPTH), first);
}

#if defined(AL_SET_avx512vnni)

AL_INLINE __m512i join_rows(const uint8_t *first, const uint8_t *second) {
  return _mm512_inserti64x4(_mm512_castsi256_si512(load_two_parts(first)), load_two_parts(second),
                            1);
}

// Each 16-byte part gathers four channels of each row, and then transposes them.
AL_INLINE void taps_stack(vtaps stack[STACK_VECTORS], const uint8_t *const *rows, int count,
                          ptrdiff_t offset, vu8 flip) {
  const __m512i upper = join_rows(rows[0] + offset, rows[1] + offset);
  const __m512i lower = count == 4 ? join_rows(rows[2] + offset, rows[3] + offset)
                                   : _mm512_castsi256_si512(load_two_parts(rows[2] + offset));
  const __m512i fours = _mm512_set_epi32(27, 19, 11, 3, 26, 18, 10, 2, 25, 17, 9, 1, 24, 16, 8, 0);
  const __m512i transposed =
      _mm512_broadcast_i32x4(_mm_setr_epi32(0x0C080400, 0x0D090501, 0x0E0A0602, 0x0F0B0703));
  UNROLLED for (int v = 0; v < STACK_VECTORS; v++) {
    const __m512i picks = _mm512_add_epi32(fours, _mm512_set1_epi32(4 * v));
    stack[v] = _mm512_xor_si512(
        _mm512_shuffle_epi8(_mm512_permutex2var_epi32(upper, picks, lower), transposed), flip);
  }
}

#endif
