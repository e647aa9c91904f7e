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
#define f32_load_half f32_load
#define f32_store_half f32_store
#define f32_multiply_add_half f32_multiply_add
#endif

// Vector `v` of a tile's `vectors`. Of a halved tile's last, only the upper half is wanted.
AL_INLINE vf32 f32_load_column(const float *p, int v, int vectors, bool halved) {
  p += v * F32_LANES;
  return halved && v == vectors - 1 ? f32_load_half(p + F32_LANES / 2) : f32_load(p);
}

#if !defined(AL_USES_NEON)

// The inner loops of a matrix product, where a load can fill a vector with one lane. Each step
// takes a vector of weights for each column of `sums`, and the next lane of each source for its
// row.

AL_INLINE void f32_accumulate(vf32 sums[][MAX_TILE_VECTORS], int pixels, int vectors,
                              const uint8_t *const *sources, ptrdiff_t offset, ptrdiff_t steps,
                              const float *weights, bool halved) {
  _Pragma("GCC unroll 2") for (ptrdiff_t k = 0; k < steps;
                               k++, offset += 4, weights += vectors * F32_LANES) {
    vf32 w[MAX_TILE_VECTORS] = {0};
    UNROLLED for (int v = 0; v < vectors; v++) w[v] = f32_load_column(weights, v, vectors, halved);
    UNROLLED for (int p = 0; p < pixels; p++) {
      const vf32 value = f32_splat(*(const float *)(sources[p] + offset));
      UNROLLED for (int v = 0; v < vectors; v++) {
        sums[p][v] = halved && v == vectors - 1 ? f32_multiply_add_half(sums[p][v], value, w[v])
                                                : f32_multiply_add(sums[p][v], value, w[v]);
      }
    }
  }
}

AL_INLINE void sum_accumulate(vsum sums[][MAX_TILE_VECTORS], int pixels, int vectors,
                              const uint8_t *const *sources, ptrdiff_t offset, ptrdiff_t steps,
                              const weight_element *weights) {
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
