// How kernels walk a row without touching a byte past its end.
//
// The unit of work is a tile of a few vectors, which keeps several independent sums in flight. A
// function for one tile takes a `count` of elements. For a whole tile that is a constant, and it
// compiles to plain loads and stores; for fewer, the elements pass through a stage on the stack.
#pragma once

#include <stdalign.h>

#include "primitives/kernel.h"
#include "simd/vector.h"

#define AL_JOIN_NAME(set, primitive) al_##set##_##primitive
#define AL_LIST_NAME(set, primitive) AL_JOIN_NAME(set, primitive)
#define AL_KERNELS(primitive) AL_LIST_NAME(AL_SET, primitive)

enum {
  TILE_VECTORS = 4,
  U8_TILE = TILE_VECTORS * U8_LANES,
  I16_TILE = TILE_VECTORS * I16_LANES,
  F32_TILE = TILE_VECTORS * F32_LANES,
};

AL_INLINE ptrdiff_t smaller(ptrdiff_t a, ptrdiff_t b) { return a < b ? a : b; }
AL_INLINE ptrdiff_t larger(ptrdiff_t a, ptrdiff_t b) { return a > b ? a : b; }
AL_INLINE ptrdiff_t round_up(ptrdiff_t n, ptrdiff_t step) { return (n + step - 1) / step * step; }
AL_INLINE size_t aligned(ptrdiff_t bytes) { return (size_t)round_up(bytes, AL_ALIGNMENT); }

// Tells the compiler that no turn of the loop reads what another wrote, so that it may vectorise.
#if defined(__clang__) && defined(__arm__) && defined(__ARM_NEON)
#define INDEPENDENT  // Clang would take it as leave to flush subnormal floats: see simd/armv7.h
#elif defined(__clang__)
#pragma clang diagnostic ignored "-Wpass-failed"
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

// Runs `statement` with `x` and `count` set for each tile of a row. The last tile is staged.
#define FOR_EACH_TILE(length, tile, statement)    \
  do {                                            \
    ptrdiff_t x = 0;                              \
    for (; x + (tile) <= (length); x += (tile)) { \
      const ptrdiff_t count = (tile);             \
      statement;                                  \
    }                                             \
    if (x < (length)) {                           \
      const ptrdiff_t count = (length) - x;       \
      statement;                                  \
    }                                             \
  } while (0)

// The same for a row of at least one tile, but the last tile steps back to end with the row, and
// the second steps back by `skew`, so that the stores from there on can be aligned. Some elements
// are computed twice, so this is not for work in place.
#define FOR_EACH_ALIGNED_TILE(length, tile, skew, statement)                                  \
  for (ptrdiff_t next = 0, back = (skew); next < (length); next += (tile) - back, back = 0) { \
    const ptrdiff_t x = smaller(next, (length) - (tile)), count = (tile);                     \
    statement;                                                                                \
  }

// The same for any row. Only one that is shorter than a tile is staged.
#define FOR_EACH_OVERLAPPING_TILE(length, tile, statement) \
  do {                                                     \
    if ((length) < (tile)) {                               \
      const ptrdiff_t x = 0, count = (length);             \
      statement;                                           \
      break;                                               \
    }                                                      \
    FOR_EACH_ALIGNED_TILE(length, tile, 0, statement)      \
  } while (0)

// The uint8 or int16 elements since the last address that is a multiple of a vector's size.
AL_INLINE ptrdiff_t misalignment(const void *row, al_dtype dtype) {
  return (ptrdiff_t)((uintptr_t)row % VECTOR_BYTES / (dtype == AL_UINT8 ? 1 : 2));
}

typedef union {
  uint8_t u8[U8_TILE];
  int16_t i16[I16_TILE];
  float f32[F32_TILE];
} tile_stage;

// Out of line, so that the rare ragged tile does not swell every loop.
__attribute__((noinline, unused)) static const void *stage_in(tile_stage *stage, const void *source,
                                                              size_t bytes) {
  memset(stage, 0, sizeof *stage);
  return memcpy(stage, source, bytes);
}

__attribute__((noinline, unused)) static void stage_out(void *target, const tile_stage *stage,
                                                        size_t bytes) {
  memcpy(target, stage, bytes);
}

// Where `tile` elements of `size` bytes can be read, of which the first `count` are the source's.
AL_INLINE const void *readable(const void *source, ptrdiff_t count, ptrdiff_t tile, size_t size,
                               tile_stage *stage) {
  return count == tile ? source : stage_in(stage, source, (size_t)count * size);
}

AL_INLINE void store_u8_tile(uint8_t *target, ptrdiff_t count, const vu8 *values, int vectors) {
  tile_stage stage;
  const bool whole = count == vectors * U8_LANES;
  for (int v = 0; v < vectors; v++) u8_store((whole ? target : stage.u8) + v * U8_LANES, values[v]);
  if (!whole) stage_out(target, &stage, (size_t)count);
}

// Stores a tile as int16, or saturated to uint8, at element `x` of a row.
AL_INLINE void store_i16_tile(void *row, al_dtype dtype, ptrdiff_t x, ptrdiff_t count,
                              const vi16 values[TILE_VECTORS]) {
  if (dtype == AL_UINT8) {
    const vu8 bytes[] = {u8_from_i16(values[0], values[1]), u8_from_i16(values[2], values[3])};
    store_u8_tile((uint8_t *)row + x, count, bytes, 2);
    return;
  }
  tile_stage stage;
  int16_t *target = (int16_t *)row + x, *whole = count == I16_TILE ? target : stage.i16;
  for (int v = 0; v < TILE_VECTORS; v++) i16_store(whole + v * I16_LANES, values[v]);
  if (count != I16_TILE) stage_out(target, &stage, (size_t)count * sizeof *target);
}

// Stores a tile as float32, or truncated to uint8, int8 or int16 if it is in range, at element `x`
// of a row.
AL_INLINE void store_f32_tile(void *row, al_dtype dtype, ptrdiff_t x, ptrdiff_t count,
                              const vf32 values[TILE_VECTORS]) {
  tile_stage stage;
  const ptrdiff_t size = dtype == AL_FLOAT32 ? 4 : dtype == AL_INT16 ? 2 : 1;
  void *target = (uint8_t *)row + x * size, *whole = count == F32_TILE ? target : &stage;
  if (dtype == AL_UINT8) {
    u8_store(whole,
             u8_from_i16(i16_from_f32(values[0], values[1]), i16_from_f32(values[2], values[3])));
  } else if (dtype == AL_INT8) {
    u8_store(whole,
             i8_from_i16(i16_from_f32(values[0], values[1]), i16_from_f32(values[2], values[3])));
  } else if (dtype == AL_INT16) {
    i16_store(whole, i16_from_f32(values[0], values[1]));
    i16_store((int16_t *)whole + I16_LANES, i16_from_f32(values[2], values[3]));
  } else {
    for (int v = 0; v < TILE_VECTORS; v++) f32_store((float *)whole + v * F32_LANES, values[v]);
  }
  if (count != F32_TILE) stage_out(target, &stage, (size_t)(count * size));
}

// Loads a tile from element `x` of a uint8 or int16 row.
AL_INLINE void load_i16_tile(const void *row, al_dtype dtype, ptrdiff_t x, ptrdiff_t count,
                             vi16 values[TILE_VECTORS]) {
  tile_stage stage;
  if (dtype == AL_UINT8) {
    const uint8_t *p = readable((const uint8_t *)row + x, count, I16_TILE, sizeof *p, &stage);
    for (int v = 0; v < TILE_VECTORS; v++) values[v] = i16_load_u8(p + v * I16_LANES);
  } else {
    const int16_t *p = readable((const int16_t *)row + x, count, I16_TILE, sizeof *p, &stage);
    for (int v = 0; v < TILE_VECTORS; v++) values[v] = i16_load(p + v * I16_LANES);
  }
}

// Loads a tile from element `x` of a uint8, int8, int16 or float32 row.
AL_INLINE void load_f32_tile(const void *row, al_dtype dtype, ptrdiff_t x, ptrdiff_t count,
                             vf32 values[TILE_VECTORS]) {
  tile_stage stage;
  if (dtype == AL_UINT8) {
    const uint8_t *p = readable((const uint8_t *)row + x, count, F32_TILE, sizeof *p, &stage);
    for (int v = 0; v < TILE_VECTORS; v++) values[v] = f32_load_u8(p + v * F32_LANES);
  } else if (dtype == AL_INT8) {
    const int8_t *p = readable((const int8_t *)row + x, count, F32_TILE, sizeof *p, &stage);
    for (int v = 0; v < TILE_VECTORS; v++) values[v] = f32_load_i8(p + v * F32_LANES);
  } else if (dtype == AL_INT16) {
    const int16_t *p = readable((const int16_t *)row + x, count, F32_TILE, sizeof *p, &stage);
    for (int v = 0; v < TILE_VECTORS; v++) values[v] = f32_load_i16(p + v * F32_LANES);
  } else {
    const float *p = readable((const float *)row + x, count, F32_TILE, sizeof *p, &stage);
    for (int v = 0; v < TILE_VECTORS; v++) values[v] = f32_load(p + v * F32_LANES);
  }
}

// Reserves `bytes` at the end of a state or scratch block that has grown to `*size`.
AL_INLINE size_t reserve(size_t *size, size_t bytes) {
  const size_t offset = *size;
  *size += aligned((ptrdiff_t)bytes);
  return offset;
}

AL_INLINE void *at(const void *block, size_t offset) { return (uint8_t *)block + offset; }

// A call to memcpy costs more than moving a short run.
AL_INLINE void move_run(uint8_t *target, const uint8_t *source, ptrdiff_t bytes) {
  if (bytes < 16 || bytes > 256) {
    memcpy(target, source, (size_t)bytes);
    return;
  }
  FOR_EACH_OVERLAPPING_TILE(bytes, 16, memcpy(target + x, source + x, (size_t)count));
}
