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
