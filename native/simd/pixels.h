// The part of the vector layer that only image kernels use. pixels/portable.h says what each word
// means.
#pragma once

#include "simd/vector.h"

// `blend_pixels` makes this many pixels on every instruction set. Its weights have BLEND_BITS
// fraction bits, and for 3 or 4 channels it reads BLEND_READ bytes at each offset.
enum { BLEND_PIXELS = 8, BLEND_SPAN = 64, BLEND_BITS = 14, BLEND_READ = 8 };

// How to make the END_BYTES lanes at one end of a vector, out of as many bytes of a row. A lane
// whose pick is NO_PICK gets its constant; the other constants are 0.
enum { END_BYTES = 16 };
typedef struct {
  uint8_t picks[END_BYTES], constants[END_BYTES];
} end_picks;

enum { PART_BYTES = 16, PARTS = VECTOR_BYTES / PART_BYTES };

// `u8_weigh_pixels` takes weights of so many fraction bits.
enum { WEIGH_BITS = 15 };

#if defined(AL_USES_AVX512) || defined(AL_USES_AVX2)
#include "simd/pixels/x86.h"
#elif defined(AL_USES_NEON)
#include "simd/pixels/neon.h"
#else
#include "simd/pixels/portable.h"
#endif

AL_INLINE vu8 i16_as_bytes(vi16 values) {
  vu8 bytes;
  memcpy(&bytes, &values, sizeof bytes);
  return bytes;
}

AL_INLINE vsums sums_add(vsums a, vsums b) {
  return (vsums){i16_add(a.low, b.low), i16_add(a.high, b.high)};
}
AL_INLINE vsums sums_subtract(vsums a, vsums b) {
  return (vsums){i16_subtract(a.low, b.low), i16_subtract(a.high, b.high)};
}

AL_INLINE vu8 u8_extreme(vu8 a, vu8 b, bool highest) {
  return highest ? u8_higher(a, b) : u8_lower(a, b);
}
