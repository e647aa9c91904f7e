// For kernels that take a vector of pixels apart into a vector for each channel.
#pragma once

#include "primitives/loops/tiles.h"
#include "simd/pixels.h"

enum { MAX_PLANES = 4 };

// How many pixels to step back from the second vector of a row, for its stores to be aligned.
AL_INLINE ptrdiff_t pixel_skew(const uint8_t *row, int channels) {
  const ptrdiff_t bytes = misalignment(row, AL_UINT8);
  return channels == 3 ? bytes * 43 % U8_LANES : bytes / channels;  // 3 * 43 is 1 modulo 64
}

// Vector `v` of the three that U8_LANES pixels of three channels fill, with channel c taken from
// `picks[c]`. Three shifted loads are quicker than planes, but read two bytes more on either side.
AL_INLINE vu8 reorder_triples(const uint8_t *pixels, const int *picks, int v) {
#define SIX 255, 0, 0, 255, 0, 0
  static const uint8_t every_third[] = {SIX, SIX, SIX, SIX, SIX, SIX, SIX, SIX, SIX, SIX, SIX};
#undef SIX
  const uint8_t *p = pixels + v * U8_LANES;
  vu8 bytes = u8_load(p + picks[0]);
  for (int c = 1; c < 3; c++) {
    vu8 mask;  // copied, since the compiler would not take a load out of the caller's loop
    memcpy(&mask, every_third + (v * U8_LANES + 3 - c) % 3, sizeof mask);
    bytes = u8_choose(mask, u8_load(p + (picks[c] - c)), bytes);
  }
  return bytes;
}

#define PLANES_CASE(count, statement) \
  {                                   \
    const int planes = count;         \
    statement;                        \
  }                                   \
  break

// Runs `statement` with `planes` a constant, which the vector layer needs.
#define WITH_PLANES(channels, statement) \
  switch (channels) {                    \
    case 1:                              \
      PLANES_CASE(1, statement);         \
    case 2:                              \
      PLANES_CASE(2, statement);         \
    case 3:                              \
      PLANES_CASE(3, statement);         \
    default:                             \
      PLANES_CASE(4, statement);         \
  }
