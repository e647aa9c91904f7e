// Two ways to move a vector of pixels of three bytes each.
//
// u8_swap_triples: exchanges each pixel's first and last byte, as RGB to BGR does.
// u8_mirror_triples: reverses the order of the pixels.
#pragma once

#include "simd/pixels.h"

#if defined(AL_USES_AVX512) || defined(AL_USES_AVX2)

// Taking pixels apart into planes is slow here. But each byte comes from two places before it or
// after it, or stays, so three vectors that lie that far apart are blended.

// The vector that starts `count` parts into `low`, and runs on into `high`.
AL_INLINE vu8 parts_across(vu8 low, vu8 high, int count) {
#if defined(AL_USES_AVX512)
  const vu8 words = _mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7);
  return _mm512_permutex2var_epi64(low, _mm512_add_epi64(words, _mm512_set1_epi64(2 * count)),
                                   high);
#else
  (void)count;
  return _mm256_permute2x128_si256(low, high, 0x21);
#endif
}

AL_INLINE void load_swapped_triples(const uint8_t *source, vu8 swapped[3]) {
#define SIX 255, 0, 0, 255, 0, 0
  static const uint8_t every_third[] = {SIX, SIX, SIX, SIX, SIX, SIX, SIX, SIX, SIX, SIX, SIX};
#undef SIX
  vu8 given[3];
  for (int v = 0; v < 3; v++) given[v] = u8_load_once(source + v * U8_LANES);
#pragma GCC unroll 3
  for (int v = 0; v < 3; v++) {
    vu8 firsts, lasts;  // copied, since the compiler would not take a load out of the caller's loop
    memcpy(&firsts, every_third + v * U8_LANES % 3, sizeof firsts);
    memcpy(&lasts, every_third + (v * U8_LANES + 1) % 3, sizeof lasts);
    const vu8 ahead = X86(alignr_epi8, parts_across(given[v], given[(v + 1) % 3], 1), given[v], 2);
    const vu8 behind =
        X86(alignr_epi8, given[v], parts_across(given[(v + 2) % 3], given[v], PARTS - 1), 14);
    swapped[v] = u8_choose(firsts, ahead, u8_choose(lasts, behind, given[v]));
  }
}

AL_INLINE void u8_swap_triples(const uint8_t *source, uint8_t *target) {
  vu8 swapped[3];
  load_swapped_triples(source, swapped);
  for (int v = 0; v < 3; v++) u8_store(target + v * U8_LANES, swapped[v]);
}

AL_INLINE void u8_mirror_triples(const uint8_t *source, uint8_t *target) {
  vu8 swapped[3];
  load_swapped_triples(source, swapped);
  for (int v = 0; v < 3; v++) u8_store(target + v * U8_LANES, u8_reverse(swapped[2 - v]));
}

#else

AL_INLINE void u8_swap_triples(const uint8_t *source, uint8_t *target) {
  vu8 planes[3];
  u8_load_planes(source, 3, planes);
  u8_store_planes(target, 3, (const vu8[]){planes[2], planes[1], planes[0]});
}

AL_INLINE void u8_mirror_triples(const uint8_t *source, uint8_t *target) {
  vu8 planes[3];
  u8_load_planes(source, 3, planes);
  for (int c = 0; c < 3; c++) planes[c] = u8_reverse(planes[c]);
  u8_store_planes(target, 3, planes);
}

#endif
