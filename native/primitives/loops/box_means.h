// The means of boxes of bytes, from a row that holds the sums of their columns in 16 bits.
#pragma once

#include "primitives/loops/tiles.h"
#include "simd/pixels.h"

// Dividing by a box's area is multiplying, keeping the high 16 bits, and shifting those right.
typedef struct {
  uint32_t multiplier, shift;
} box_divisor;

// The multiplier is 0 if none is exact for every sum.
static box_divisor divisor_for(uint64_t area) {
  const uint64_t highest = 255 * area + area / 2;
  for (uint32_t shift = 0; shift < 16 && highest <= UINT16_MAX; shift++) {
    const uint64_t unit = UINT64_C(1) << (16 + shift), multiplier = (unit + area - 1) / area;
    if (multiplier <= UINT16_MAX && (multiplier * area - unit) * highest < unit)
      return (box_divisor){(uint32_t)multiplier, shift};
  }
  return (box_divisor){0, 0};
}

typedef struct {
  const int16_t *left;  // the column sums under the first box's left edge
  ptrdiff_t channels;
  int32_t width, area;
  box_divisor divisor;
} box_row;

// Rounds half up. It reads a whole tile under each column of the box, whatever the `count`.
AL_INLINE void mean_tile_16(box_row row, uint8_t *target, ptrdiff_t x, ptrdiff_t count) {
  vi16 sums[TILE_VECTORS], values[TILE_VECTORS];
  for (int v = 0; v < TILE_VECTORS; v++) sums[v] = i16_splat((int16_t)(row.area / 2));
  for (int32_t k = 0; k < row.width; k++) {
    load_i16_tile(row.left + k * row.channels, AL_INT16, x, I16_TILE, values);
    for (int v = 0; v < TILE_VECTORS; v++) sums[v] = i16_add(sums[v], values[v]);
  }
  for (int v = 0; v < TILE_VECTORS; v++) {
    sums[v] = i16_multiply_high_unsigned(sums[v], i16_splat((int16_t)row.divisor.multiplier));
    if (row.divisor.shift) sums[v] = i16_shift_right_unsigned(sums[v], (int)row.divisor.shift);
  }
  store_i16_tile(target, AL_UINT8, x, count, sums);
}
