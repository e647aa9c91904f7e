// What the int8 kernels for microcontrollers share: the DSP extension of the Cortex-M4 and M7,
// which has four bytes in an ordinary register, and the Cortex-M55's Helium, which has 16 in a
// vector.
//
// A primitive's cortex_m/planning.c is compiled into armlab, once for each set. Each kernel that it
// lists has a file of its own name beside it, which only an export compiles.
#pragma once

#include "primitives/kernel.h"

// TILE_CHANNELS: the output channels that a matrix product computes at a time.
// WEIGHT_RUN: how many of one channel's weights lie together, before the next channel's.
// DEPTH_UNIT: a filter is padded with zeros to a multiple of this.
// READ_UNIT: a patch is read up to a multiple of this.
// MOST_PIXELS: how many patches meet a tile's weights in one visit.
// BLOCK_CHANNELS, TAP_GROUP: the channels and the taps that a depthwise convolution takes at a
// time.
#if defined(AL_SET_helium)
enum { TILE_CHANNELS = 4, WEIGHT_RUN = 16, DEPTH_UNIT = 16, READ_UNIT = 1, MOST_PIXELS = 8 };
enum { BLOCK_CHANNELS = 8, TAP_GROUP = 1, WIDENS_PATCHES = false };
typedef int8_t tap_weight;
#else
enum { TILE_CHANNELS = 2, WEIGHT_RUN = 4, DEPTH_UNIT = 8, READ_UNIT = 8, MOST_PIXELS = 2 };
enum { BLOCK_CHANNELS = 4, TAP_GROUP = 2, WIDENS_PATCHES = true };
typedef int16_t tap_weight;
#endif

#define AL_PASTE(a, b, c, d) a##b##c##d
#define AL_JOIN(a, b, c, d) AL_PASTE(a, b, c, d)
#define AL_PLANNED(primitive) AL_JOIN(al_, AL_SET, _, primitive)
#define AL_EXPORTED(kernel) AL_JOIN(al_kernel_, kernel, _, AL_SET)

#define AL_INLINE static inline __attribute__((always_inline))

AL_INLINE int32_t smaller(int32_t a, int32_t b) { return a < b ? a : b; }
AL_INLINE int32_t round_up(int32_t n, int32_t unit) { return (n + unit - 1) / unit * unit; }

#if !defined(AL_PLAN_ONLY)

#if !defined(__ARM_FEATURE_DSP) || !defined(__ARM_FP)
#error "these kernels need the DSP extension and the FPU; see compile_flags.txt"
#endif

// To the nearest, ties to even. It saturates.
AL_INLINE int32_t round_to_integer(float real) {
  int32_t whole;
  __asm__("vcvtr.s32.f32 %[real], %[real]\n vmov %[whole], %[real]"
          : [real] "+t"(real), [whole] "=r"(whole));
  return whole;
}

// whole + zero, saturated.
AL_INLINE int8_t shift_to_byte(int32_t whole, int32_t zero) {
  __asm__("qadd %0, %0, %1\n ssat %0, #8, %0" : "+r"(whole) : "r"(zero));
  return (int8_t)whole;
}

AL_INLINE int8_t requantize(int32_t sum, float scale, int32_t zero) {
  return shift_to_byte(round_to_integer((float)sum * scale), zero);
}

AL_INLINE int8_t add_pair(int8_t a, int8_t b, al_affine x, al_affine y, al_affine out) {
  const float sum = (float)(a - x.zero_point) * x.factor + (float)(b - y.zero_point) * y.factor;
  return shift_to_byte(round_to_integer(sum * out.factor), out.zero_point);
}

// dsp.h says what each word means.
#if defined(AL_SET_helium)
#include "simd/cortex_m/helium.h"
#else
#include "simd/cortex_m/dsp.h"
#endif

static inline void clamp_row(int8_t *row, int32_t length, int8_t low, int8_t high) {
  if (low == INT8_MIN && high == INT8_MAX) return;
  const vbytes lows = bytes_splat(low), highs = bytes_splat(high);
  for (; length >= BYTE_LANES; length -= BYTE_LANES, row += BYTE_LANES)
    bytes_store(row, bytes_min(bytes_max(bytes_load(row), lows), highs));
  for (; length; length--, row++) *row = *row < low ? low : *row > high ? high : *row;
}

// The sum of two quantised rows, by the affines of the first, the second and the sum.
static inline void add_rows(const int8_t *a, const int8_t *b, int8_t *sum, int32_t length,
                            const al_affine *first, const al_affine *second, const al_affine *out) {
  const al_affine x = *first, y = *second, z = *out;
  for (; length >= SUM_LANES; length -= SUM_LANES, a += SUM_LANES, b += SUM_LANES, sum += SUM_LANES)
    add_lanes(a, b, sum, x, y, z);
  for (; length; length--) *sum++ = add_pair(*a++, *b++, x, y, z);
}

#endif
