// The 16-byte pieces that AVX2 and AVX-512 share. Their wider vectors are two or four such parts,
// and most shuffles stay within a part.
#pragma once

#include <immintrin.h>

AL_INLINE __m128i load_part(const void *p) { return _mm_loadu_si128((const __m128i *)p); }

AL_INLINE __m128i load_half_part(const void *p) {
  int64_t bits;
  memcpy(&bits, p, sizeof bits);
  return _mm_cvtsi64_si128(bits);
}

AL_INLINE __m128 load_two_pairs(const float *p, const int32_t *offsets) {
  return _mm_castsi128_ps(
      _mm_unpacklo_epi64(load_half_part(p + offsets[0]), load_half_part(p + offsets[1])));
}

// Two int16 weights as one lane of `madd`.
AL_INLINE int32_t weight_pair(const int16_t *weights) {
  int32_t pair;
  memcpy(&pair, weights, sizeof pair);
  return pair;
}

// Two int8 weights as one lane of `maddubs`.
AL_INLINE int16_t byte_weight_pair(const int8_t *weights) {
  int16_t pair;
  memcpy(&pair, weights, sizeof pair);
  return pair;
}

// A byte shuffle that widens channels `c` and `c + 1` of four pixels, which start at byte `skip`,
// to 16 bits. An index of -1 gives 0.
AL_INLINE __m128i channel_pair_picks(int channels, int c, int skip) {
  int8_t picks[16];
  for (int i = 0; i < 16; i++) {
    const int channel = c + i / 2 % 2;
    picks[i] = (int8_t)(i % 2 || channel == channels ? -1 : skip + i / 4 * channels + channel);
  }
  return load_part(picks);
}

AL_INLINE void shuffle_bytes(uint8_t *target, const uint8_t *window, const uint8_t *picks) {
  const __m128i index = load_part(picks);
  const __m128i low = _mm_shuffle_epi8(load_part(window), index);
  const __m128i high = _mm_shuffle_epi8(load_part(window + 16), index);
  // The blend looks at each byte's top bit, so the bit that is worth 16 moves there.
  _mm_storeu_si128((__m128i *)target, _mm_blendv_epi8(low, high, _mm_slli_epi16(index, 3)));
}
