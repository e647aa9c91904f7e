// Moves a block of elements between a row and a register of an elementwise program. The usual types
// go through tiles; the rarer ones are left to the compiler's vectoriser.
#pragma once

#include "primitives/float16.h"
#include "primitives/loops/tiles.h"

enum { BLOCK = 256, LANE_BYTES = 4 };

#if defined(__clang__) && defined(__arm__) && defined(__ARM_NEON)
// Clang would compare floats in NEON, which here takes subnormal ones as zero.
#define FOR_BLOCK(statement) \
  _Pragma("clang loop vectorize(disable)") for (ptrdiff_t x = 0; x < length; x++) statement
#else
#define FOR_BLOCK(statement) INDEPENDENT for (ptrdiff_t x = 0; x < length; x++) statement
#endif

// Repeats a run's first period until a block of `length` can start anywhere in that period.
static void extend_run(uint8_t *run, ptrdiff_t period, ptrdiff_t length) {
  const ptrdiff_t total = length + period - 1;
  for (ptrdiff_t done = period; done < total; done *= 2)
    memcpy(run + done * LANE_BYTES, run, (size_t)smaller(done, total - done) * LANE_BYTES);
}

AL_INLINE vf32 dequantized(vf32 raw, al_affine affine) {
  return f32_multiply(f32_subtract(raw, f32_splat((float)affine.zero_point)),
                      f32_splat(affine.factor));
}

AL_INLINE void load_tile(const void *source, al_dtype dtype, const al_affine *affine, float *block,
                         ptrdiff_t x, ptrdiff_t count) {
  vf32 values[TILE_VECTORS];
  load_f32_tile(source, dtype, x, count, values);
  for (int v = 0; affine && v < TILE_VECTORS; v++) values[v] = dequantized(values[v], *affine);
  store_f32_tile(block, AL_FLOAT32, x, F32_TILE, values);
}

// May write up to a tile past the block's end.
static void load_floats(const void *source, al_dtype dtype, al_affine affine, ptrdiff_t length,
                        float *restrict block) {
  const bool plain = affine.factor == 0;
  if (plain) affine = (al_affine){1, 0};
  if (dtype == AL_UINT8 && plain) {
    FOR_EACH_TILE(length, F32_TILE, load_tile(source, AL_UINT8, NULL, block, x, count));
  } else if (dtype == AL_INT16 && plain) {
    FOR_EACH_TILE(length, F32_TILE, load_tile(source, AL_INT16, NULL, block, x, count));
  } else if (dtype == AL_UINT8) {
    FOR_EACH_TILE(length, F32_TILE, load_tile(source, AL_UINT8, &affine, block, x, count));
  } else if (dtype == AL_INT8) {
    FOR_EACH_TILE(length, F32_TILE, load_tile(source, AL_INT8, &affine, block, x, count));
  } else if (dtype == AL_INT16) {
    FOR_BLOCK(block[x] = (float)(((const int16_t *)source)[x] - affine.zero_point) * affine.factor);
  } else if (dtype == AL_UINT16) {
    FOR_BLOCK(block[x] =
                  (float)(((const uint16_t *)source)[x] - affine.zero_point) * affine.factor);
  } else if (dtype == AL_FLOAT16) {
    FOR_BLOCK(block[x] = al_from_float16(((const uint16_t *)source)[x]));
  } else if (dtype == AL_INT32) {
    FOR_BLOCK(block[x] = (float)((const int32_t *)source)[x]);
  } else if (dtype == AL_BOOL) {
    FOR_BLOCK(block[x] = ((const uint8_t *)source)[x] != 0);
  } else {
    memcpy(block, source, (size_t)length * sizeof *block);
  }
}

AL_INLINE vf32 round_to_type(vf32 value, al_dtype dtype, const al_affine *affine) {
  const float low = dtype == AL_INT8 ? INT8_MIN : dtype == AL_INT16 ? INT16_MIN : 0;
  const float high = low + (dtype == AL_UINT8 || dtype == AL_INT8 ? UINT8_MAX : UINT16_MAX);
  if (!affine) return f32_round(f32_clamp(value, low, high));
  const float zero_point = (float)affine->zero_point;
  value = f32_multiply(value, f32_splat(affine->factor));
  return f32_add(f32_round(f32_clamp(value, low - zero_point, high - zero_point)),
                 f32_splat(zero_point));
}

AL_INLINE void store_tile(const float *block, void *target, al_dtype dtype, const al_affine *affine,
                          ptrdiff_t x, ptrdiff_t count) {
  vf32 values[TILE_VECTORS];
  for (int v = 0; v < TILE_VECTORS; v++)
    values[v] = round_to_type(f32_load(block + x + v * F32_LANES), dtype, affine);
  store_f32_tile(target, dtype, x, count, values);
}

// For an integer type, may read up to a tile past the block's end.
static void store_floats(const float *block, ptrdiff_t length, al_dtype dtype, al_affine affine,
                         void *target) {
  const bool plain = affine.factor == 0;
  if (plain) affine = (al_affine){1, 0};
  if (dtype == AL_UINT8 && plain) {
    FOR_EACH_TILE(length, F32_TILE, store_tile(block, target, AL_UINT8, NULL, x, count));
  } else if (dtype == AL_INT16 && plain) {
    FOR_EACH_TILE(length, F32_TILE, store_tile(block, target, AL_INT16, NULL, x, count));
  } else if (dtype == AL_UINT8) {
    FOR_EACH_TILE(length, F32_TILE, store_tile(block, target, AL_UINT8, &affine, x, count));
  } else if (dtype == AL_INT8) {
    FOR_EACH_TILE(length, F32_TILE, store_tile(block, target, AL_INT8, &affine, x, count));
  } else if (dtype == AL_INT16 || dtype == AL_UINT16) {
    float rounded[BLOCK];
    for (ptrdiff_t x = 0; x < length; x += F32_LANES)
      f32_store(rounded + x, round_to_type(f32_load(block + x), dtype, &affine));
    FOR_BLOCK(((uint16_t *)target)[x] = (uint16_t)(int32_t)rounded[x]);
  } else if (dtype == AL_FLOAT16) {
    FOR_BLOCK(((uint16_t *)target)[x] = al_to_float16(block[x]));
  } else if (dtype == AL_BOOL) {
    FOR_BLOCK(((uint8_t *)target)[x] = block[x] != 0);
  } else if (block != target) {
    memcpy(target, block, (size_t)length * sizeof *block);
  }
}

static void load_integers(const void *source, al_dtype dtype, ptrdiff_t length, int32_t *block) {
  if (dtype == AL_UINT8) {
    FOR_BLOCK(block[x] = ((const uint8_t *)source)[x]);
  } else if (dtype == AL_INT8) {
    FOR_BLOCK(block[x] = ((const int8_t *)source)[x]);
  } else if (dtype == AL_UINT16) {
    FOR_BLOCK(block[x] = ((const uint16_t *)source)[x]);
  } else if (dtype == AL_INT16) {
    FOR_BLOCK(block[x] = ((const int16_t *)source)[x]);
  } else if (dtype == AL_BOOL) {
    FOR_BLOCK(block[x] = ((const uint8_t *)source)[x] != 0);
  } else {
    memcpy(block, source, (size_t)length * sizeof *block);
  }
}

static void store_integers(const int32_t *block, ptrdiff_t length, al_dtype dtype, void *target) {
  if (dtype == AL_BOOL) {
    FOR_BLOCK(((uint8_t *)target)[x] = block[x] != 0);
  } else if (dtype == AL_UINT8 || dtype == AL_INT8) {
    FOR_BLOCK(((uint8_t *)target)[x] = (uint8_t)block[x]);
  } else if (dtype == AL_UINT16 || dtype == AL_INT16) {
    FOR_BLOCK(((uint16_t *)target)[x] = (uint16_t)block[x]);
  } else if (block != target) {
    memcpy(target, block, (size_t)length * sizeof *block);
  }
}
