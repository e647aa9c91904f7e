// Sums of products for AVX-512: on pairs of int16, or with VNNI on four uint8 times four int8.
#pragma once

#if defined(AL_SET_avx512vnni)
typedef uint8_t pixel_element;
typedef int8_t weight_element;
#else
typedef int16_t pixel_element;
typedef int16_t weight_element;
#endif
enum { PIXEL_LOWEST = 0, SUM_DEPTH = 4 / sizeof(pixel_element), TAP_DEPTH = SUM_DEPTH };

enum { F32_USUAL_VECTORS = 4, SUM_USUAL_VECTORS = 4, WIDEST_VECTORS = 4 };
#define F32_TILE_PIXELS(vectors) ((vectors) == 4 ? 6 : 8)
#define SUM_TILE_PIXELS(vectors) F32_TILE_PIXELS(vectors)

// See sums_avx2.h for why this is no __m512i.
typedef int32_t vsum __attribute__((vector_size(64)));
typedef __m512i vtaps;

AL_INLINE vf32 f32_limit(vf32 v, vf32 low, vf32 high) {
  return _mm512_min_ps(high, _mm512_max_ps(low, v));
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

AL_INLINE vsum sum_scale(vsum v, vf32 scale, vf32 ceiling) {
  return (vsum)_mm512_cvtps_epi32(
      _mm512_min_ps(_mm512_mul_ps(_mm512_cvtepi32_ps((__m512i)v), scale), ceiling));
}

AL_INLINE vu8 sums_to_bytes(const vsum v[4], vi16 offset, vu8 low) {
  const __m512i bytes = _mm512_packus_epi16(
      _mm512_adds_epi16(_mm512_packs_epi32((__m512i)v[0], (__m512i)v[1]), offset),
      _mm512_adds_epi16(_mm512_packs_epi32((__m512i)v[2], (__m512i)v[3]), offset));
  const __m512i order = _mm512_set_epi32(15, 11, 7, 3, 14, 10, 6, 2, 13, 9, 5, 1, 12, 8, 4, 0);
  return _mm512_permutexvar_epi32(order, _mm512_add_epi8(bytes, low));
}

AL_INLINE vtaps taps_load(const void *p) { return _mm512_loadu_si512(p); }
AL_INLINE vtaps taps_splat(int32_t lane) { return _mm512_set1_epi32(lane); }
AL_INLINE vtaps taps_push(vtaps taps, const uint8_t *bytes, uint8_t flip) {
  const __m512i first = _mm512_xor_si512(_mm512_cvtepu8_epi32(load_part(bytes)), taps_splat(flip));
  return _mm512_or_si512(_mm512_slli_epi32(taps, 32 / TAP_DEPTH), first);
}
