// The vector layer of convolutions: 32-bit sums of products, and the register tiles that hold them.
// dot_product/portable.h says what each word means.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "simd/vector.h"

// A tile's loops must vanish, or its sums would live in memory.
// Given a count, clang would unroll by it before inlining makes the bounds constant.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 32")
#endif

// No set's tile is larger.
enum { MAX_TILE_PIXELS = 8, MAX_TILE_VECTORS = 4 };

#if defined(AL_USES_AVX512)
#include "simd/dot_product/avx512.h"
#elif defined(AL_USES_AVX2)
#include "simd/dot_product/avx2.h"
#elif defined(AL_USES_NEON)
#include "simd/dot_product/neon.h"
#else
#include "simd/dot_product/portable.h"
#endif

// The words of the float convolutions.
#if REAL_IS_FLOAT16 && defined(AL_USES_NEON)
#include "simd/dot_product/float16.h"
#else
typedef vf32 vreal;
#define real_load f32_load
#define real_load_again f32_load_again
#define real_load_first f32_load_first
#define real_store f32_store
#define real_splat f32_splat
#define real_add f32_add
#define real_subtract f32_subtract
#define real_multiply_add f32_multiply_add
#define real_limit f32_limit
#define real_raise f32_raise
#define real_in_register f32_in_register
#define real_accumulate f32_accumulate
#define REAL_BY_F32(function, v) function(v)
#endif

// Plain C gains little from a specialised loop, and is slow to compile.
#if defined(AL_SET_portable)
enum { HAS_VECTOR_REGISTERS = false };
#else
enum { HAS_VECTOR_REGISTERS = true };
#endif

// The lower half of a vf32, on a set where that is cheaper. The upper half is then anything.
#if defined(HAS_HALF_VECTORS)
enum { HALVES_VECTORS = true };
#else
enum { HALVES_VECTORS = false };
#define f32_load_half real_load
#define f32_store_half real_store
#define f32_multiply_add_half real_multiply_add
#endif

// Vector `v` of a tile's `vectors`. Of a halved tile's last, only the upper half is wanted.
#if !REAL_IS_FLOAT16 || defined(AL_USES_NEON)
AL_INLINE vreal real_load_column(const real_element *p, int v, int vectors, bool halved) {
  p += v * REAL_LANES;
  return halved && v == vectors - 1 ? f32_load_half(p + REAL_LANES / 2) : real_load(p);
}
#endif

// Rounds reals that lie in the range of int16, and goes on as `sums_to_bytes`.
#if !defined(AL_USES_NEON)
AL_INLINE vu8 small_reals_to_bytes(const vf32 reals[4], vi16 offset, vu8 span, vu8 low) {
  vsum rounded[4];
  UNROLLED for (int i = 0; i < 4; i++) rounded[i] = sum_from_f32(reals[i]);
  return sums_to_bytes(rounded, offset, span, low);
}
enum { HAS_PLAIN_NARROWING = false };
#define small_reals_to_plain_bytes(reals, low) \
  small_reals_to_bytes(reals, i16_splat(0), u8_splat(UINT8_MAX), low)
#endif

// A sum of products that is known to stay under 2^22 may start from `small_sum_start(bias)`. Then
// `small_sum_to_f32(sum, small_sum_rest(bias))` has the bits of the whole sum's conversion.
#if !defined(AL_USES_NEON) || !defined(AL_SET_neondot)
enum { HAS_SMALL_SUMS = false };
#define small_sum_start(bias) (bias)
#define small_sum_rest sum_to_f32
#define small_sum_to_f32(sum, rest) ((void)(rest), sum_to_f32(sum))
#endif

#if !defined(AL_USES_NEON)

// Where copying a register is free, the compiler may as well keep a value that is loaded often.
#define sum_load_again sum_load
#define f32_load_again f32_load

// The inner loops of a matrix product, where a load can fill a vector with one lane. Each step
// takes a vector of weights for each column of `sums`, and the next lane of each source for its
// row.

#if !REAL_IS_FLOAT16
AL_INLINE void f32_accumulate(vf32 sums[][MAX_TILE_VECTORS], int pixels, int vectors,
                              const uint8_t *const *sources, ptrdiff_t offset, ptrdiff_t steps,
                              const float *weights, bool halved) {
  _Pragma("GCC unroll 2") for (ptrdiff_t k = 0; k < steps;
                               k++, offset += 4, weights += vectors * F32_LANES) {
    vf32 w[MAX_TILE_VECTORS] = {0};
    UNROLLED for (int v = 0; v < vectors; v++) w[v] = real_load_column(weights, v, vectors, halved);
    UNROLLED for (int p = 0; p < pixels; p++) {
      const vf32 value = f32_splat(*(const float *)(sources[p] + offset));
      UNROLLED for (int v = 0; v < vectors; v++) {
        sums[p][v] = halved && v == vectors - 1 ? f32_multiply_add_half(sums[p][v], value, w[v])
                                                : f32_multiply_add(sums[p][v], value, w[v]);
      }
    }
  }
}
#endif

AL_INLINE void sum_accumulate(vsum sums[][MAX_TILE_VECTORS], int pixels, int vectors,
                              const uint8_t *const *sources, ptrdiff_t offset, ptrdiff_t steps,
                              const weight_element *weights, bool in_pairs) {
  (void)in_pairs;
  _Pragma("GCC unroll 2") for (ptrdiff_t k = 0; k < steps;
                               k++, offset += 4, weights += vectors * F32_LANES * SUM_DEPTH) {
    vtaps w[MAX_TILE_VECTORS] = {0};
    UNROLLED for (int v = 0; v < vectors; v++) w[v] =
        taps_load(weights + v * F32_LANES * SUM_DEPTH);
    UNROLLED for (int p = 0; p < pixels; p++) {
      int32_t lane;
      memcpy(&lane, sources[p] + offset, sizeof lane);
      const vtaps value = taps_splat(lane);
      UNROLLED for (int v = 0; v < vectors; v++) sums[p][v] =
          sum_add_products(sums[p][v], value, w[v]);
    }
  }
}

#endif

// On 32-bit Arm, a sum of products has no subnormal value that its limits would have to keep.
#if defined(AL_USES_NEON) && !defined(__aarch64__)
#undef real_limit
#undef real_raise
#define real_limit(v, low, high) v7_flushing_minimum(real_raise(v, low), high)
#define real_raise v7_flushing_maximum
#endif
