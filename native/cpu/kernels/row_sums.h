// Weighted sums of rows: target[x] = the sum over k of weights[k] * rows[k][x].
//
// A vertical pass is such a sum over neighbouring rows. So is a filter's horizontal pass, over one
// row at several offsets. A tile of sums stays in registers while each row adds to it, so the
// target is written once and every row is read once, from left to right.
#pragma once

#include "cpu/kernels/tiles.h"

typedef struct {
  int32_t count;
  const void *const *rows;
  const int16_t *weights;
  int32_t start;  // what each sum begins with
  int32_t shift;  // how far right it is shifted in the end
} integer_sum;

typedef struct {
  int32_t count;
  const void *const *rows;
  const float *weights;
} float_sum;

AL_INLINE void sum_tile_16(integer_sum sum, al_dtype from, void *target, al_dtype to, ptrdiff_t x,
                           ptrdiff_t count) {
  vi16 sums[TILE_VECTORS], values[TILE_VECTORS];
  for (int v = 0; v < TILE_VECTORS; v++) sums[v] = i16_splat((int16_t)sum.start);
  for (int32_t k = 0; k < sum.count; k++) {
    const vi16 weight = i16_splat(sum.weights[k]);
    load_i16_tile(sum.rows[k], from, x, count, values);
    for (int v = 0; v < TILE_VECTORS; v++) sums[v] = i16_multiply_add(sums[v], values[v], weight);
  }
  if (sum.shift) {
    for (int v = 0; v < TILE_VECTORS; v++) sums[v] = i16_shift_right_unsigned(sums[v], sum.shift);
  }
  store_i16_tile(target, to, x, count, sums);
}

// In 16 bits. A sum may wrap round on the way, as long as the result fits.
AL_INLINE void sum_rows_16(integer_sum sum, al_dtype from, void *target, al_dtype to,
                           ptrdiff_t length) {
  FOR_EACH_OVERLAPPING_TILE(length, I16_TILE, sum_tile_16(sum, from, target, to, x, count));
}

AL_INLINE void sum_tile_32(integer_sum sum, void *target, al_dtype to, ptrdiff_t x,
                           ptrdiff_t count) {
  vwide sums[TILE_VECTORS];
  vi16 a[TILE_VECTORS], b[TILE_VECTORS];
  for (int v = 0; v < TILE_VECTORS; v++) sums[v] = wide_splat(sum.start);
  for (int32_t k = 0; k < sum.count; k += 2) {
    load_i16_tile(sum.rows[k], AL_INT16, x, count, a);
    load_i16_tile(sum.rows[k + 1], AL_INT16, x, count, b);
    for (int v = 0; v < TILE_VECTORS; v++)
      sums[v] = wide_add_products(sums[v], a[v], b[v], sum.weights + k);
  }
  for (int v = 0; v < TILE_VECTORS; v++) a[v] = i16_from_wide(sums[v], sum.shift);
  store_i16_tile(target, to, x, count, a);
}

// In 32 bits, over an even number of int16 rows.
AL_INLINE void sum_rows_32(integer_sum sum, void *target, al_dtype to, ptrdiff_t length) {
  FOR_EACH_OVERLAPPING_TILE(length, I16_TILE, sum_tile_32(sum, target, to, x, count));
}

// Whether products are rounded before they are added, which gives the same bits everywhere.
typedef enum { ROUNDED_PRODUCTS, FUSED_PRODUCTS } product_rounding;

AL_INLINE void sum_tile_f32(float_sum sum, product_rounding rounding, al_dtype from, void *target,
                            al_dtype to, ptrdiff_t x, ptrdiff_t count) {
  vf32 sums[TILE_VECTORS], values[TILE_VECTORS];
  load_f32_tile(sum.rows[0], from, x, count, values);
  for (int v = 0; v < TILE_VECTORS; v++)
    sums[v] = f32_multiply(values[v], f32_splat(sum.weights[0]));
  for (int32_t k = 1; k < sum.count; k++) {
    const vf32 weight = f32_splat(sum.weights[k]);
    load_f32_tile(sum.rows[k], from, x, count, values);
    for (int v = 0; v < TILE_VECTORS; v++) {
      sums[v] = rounding == FUSED_PRODUCTS ? f32_multiply_add(sums[v], values[v], weight)
                                           : f32_add(sums[v], f32_multiply(values[v], weight));
    }
  }
  if (to == AL_UINT8) {
    for (int v = 0; v < TILE_VECTORS; v++) sums[v] = f32_add(sums[v], f32_splat(0.5f));
  }
  store_f32_tile(target, to, x, count, sums);
}

// In float32, over at least one row. A uint8 target is rounded half up.
AL_INLINE void sum_rows_f32(float_sum sum, product_rounding rounding, al_dtype from, void *target,
                            al_dtype to, ptrdiff_t length) {
  FOR_EACH_OVERLAPPING_TILE(length, F32_TILE,
                            sum_tile_f32(sum, rounding, from, target, to, x, count));
}
