// Conversions between float32 and the bits of a float16, which compilers can vectorise.
// A float16 is a sign bit, 5 bits of exponent and 10 of fraction. Not every compiler has the type.
#pragma once

#include <stdint.h>

#if defined(__aarch64__)

typedef union {
  __fp16 value;
  uint16_t bits;
} al_float16;

static inline float al_from_float16(uint16_t bits) { return (al_float16){.bits = bits}.value; }
static inline uint16_t al_to_float16(float value) { return (al_float16){(__fp16)value}.bits; }

#else

typedef union {
  float value;
  uint32_t bits;
} al_float32;

// Both move the exponent by the difference of the two biases. A float16 under 2^-14 counts in steps
// of 2^-24, as the floats from 0.5 on do.
static inline float al_from_float16(uint16_t bits) {
  const uint32_t magnitude = bits & 0x7fffu, shift = (127 - 15) << 23;
  const al_float32 small = {(al_float32){.bits = 0x3f000000 + magnitude}.value - 0.5f};
  const uint32_t large = (magnitude << 13) + (magnitude < 0x7c00 ? shift : 2 * shift);
  return (al_float32){.bits = (bits & 0x8000u) << 16 | (magnitude < 0x400 ? small.bits : large)}
      .value;
}

// Rounds half to even. A carry out of the fraction adds into the exponent.
static inline uint16_t al_to_float16(float value) {
  const uint32_t bits = (al_float32){value}.bits, magnitude = bits & 0x7fffffffu;
  const uint32_t small =
      (al_float32){(al_float32){.bits = magnitude}.value + 0.5f}.bits - 0x3f000000;
  const uint32_t normal = (magnitude - ((127 - 15) << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  const uint32_t result = magnitude > 0x7f800000    ? 0x7e00  // NaN
                          : magnitude >= 0x47800000 ? 0x7c00  // from 2^16 on, infinity
                          : magnitude < 0x38800000  ? small
                                                    : normal;
  return (uint16_t)((bits >> 16 & 0x8000) | result);
}

#endif
