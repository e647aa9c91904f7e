// Weighted sums of rows: target[x] = the sum over k of weights[k] * rows[k][x].
//
// A vertical pass is such a sum over neighbouring rows. So is a filter's horizontal pass, over one
// row at several offsets. A tile of sums stays in registers while each row adds to it, so the
// target is written once and every row is read once, from left to right.
#pragma once

#include "primitives/loops/tiles.h"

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

// An even number of uint8 rows, whose weights are within +-MAX_BYTE_WEIGHT.
typedef struct {
  int32_t count;
  const void *const *rows;
  const int8_t *weights;
  int32_t start;
} byte_sum;

// A short sum gets a loop of its own, over a copy of its rows and weights. No store can change the
// copy, so it stays in registers.
enum { SHORT_SUM = 6 };

AL_INLINE void sum_byte_tile(byte_sum sum, int16_t *target, ptrdiff_t x, ptrdiff_t count) {
  enum { VECTORS = TILE_VECTORS / 2 };
  vsums sums[VECTORS];
  for (int v = 0; v < VECTORS; v++) sums[v] = sums_splat((int16_t)sum.start);
  for (int32_t k = 0; k < sum.count; k += 2) {
    tile_stage stages[2];
    const uint8_t *a = readable((const uint8_t *)sum.rows[k] + x, count, I16_TILE, 1, &stages[0]);
    const uint8_t *b =
        readable((const uint8_t *)sum.rows[k + 1] + x, count, I16_TILE, 1, &stages[1]);
    for (int v = 0; v < VECTORS; v++) {
      sums[v] = sums_add_products(sums[v], u8_load(a + v * U8_LANES), u8_load(b + v * U8_LANES),
                                  sum.weights + k);
    }
  }
  vi16 values[TILE_VECTORS];
  for (int v = 0; v < VECTORS; v++) i16_from_sums(sums[v], values + 2 * v);
  store_i16_tile(target, AL_INT16, x, count, values);
}

AL_INLINE void sum_few_byte_rows(byte_sum sum, int32_t few, int16_t *target, ptrdiff_t length) {
  const void *rows[SHORT_SUM];
  int8_t weights[SHORT_SUM];
  for (int32_t k = 0; k < few; k++) rows[k] = sum.rows[k];
  memcpy(weights, sum.weights, (size_t)few);
  sum = (byte_sum){few, rows, weights, sum.start};
  FOR_EACH_ALIGNED_TILE(length, I16_TILE, 0, sum_byte_tile(sum, target, x, count));
}

// In 16 bits. A sum may wrap round on the way, as long as the result fits.
AL_INLINE void sum_byte_rows(byte_sum sum, int16_t *target, ptrdiff_t length) {
  switch (length < I16_TILE ? 0 : sum.count) {
    case 2:
      sum_few_byte_rows(sum, 2, target, length);
      break;
    case 4:
      sum_few_byte_rows(sum, 4, target, length);
      break;
    case 6:
      sum_few_byte_rows(sum, 6, target, length);
      break;
    default:
      FOR_EACH_OVERLAPPING_TILE(length, I16_TILE, sum_byte_tile(sum, target, x, count));
  }
}

AL_INLINE void sum_tile_16(integer_sum sum, void *target, al_dtype to, ptrdiff_t x,
                           ptrdiff_t count) {
  vi16 sums[TILE_VECTORS], values[TILE_VECTORS];
  for (int v = 0; v < TILE_VECTORS; v++) sums[v] = i16_splat((int16_t)sum.start);
  for (int32_t k = 0; k < sum.count; k++) {
    const vi16 weight = i16_splat(sum.weights[k]);
    load_i16_tile(sum.rows[k], AL_INT16, x, count, values);
    for (int v = 0; v < TILE_VECTORS; v++) sums[v] = i16_multiply_add(sums[v], values[v], weight);
  }
  if (sum.shift) {
    for (int v = 0; v < TILE_VECTORS; v++) sums[v] = i16_shift_right_unsigned(sums[v], sum.shift);
  }
  store_i16_tile(target, to, x, count, sums);
}

AL_INLINE void sum_few_rows_16(integer_sum sum, int32_t few, void *target, al_dtype to,
                               ptrdiff_t length) {
  const void *rows[SHORT_SUM];
  int16_t weights[SHORT_SUM];
  for (int32_t k = 0; k < few; k++) {
    rows[k] = sum.rows[k];
    weights[k] = sum.weights[k];
  }
  sum = (integer_sum){few, rows, weights, sum.start, sum.shift};
  FOR_EACH_ALIGNED_TILE(length, I16_TILE, misalignment(target, to),
                        sum_tile_16(sum, target, to, x, count));
}

// The same over int16 rows.
AL_INLINE void sum_rows_16(integer_sum sum, void *target, al_dtype to, ptrdiff_t length) {
  switch (length < I16_TILE ? 0 : sum.count) {
    case 2:
      sum_few_rows_16(sum, 2, target, to, length);
      break;
    case 3:
      sum_few_rows_16(sum, 3, target, to, length);
      break;
    case 4:
      sum_few_rows_16(sum, 4, target, to, length);
      break;
    case 5:
      sum_few_rows_16(sum, 5, target, to, length);
      break;
    default:
      FOR_EACH_OVERLAPPING_TILE(length, I16_TILE, sum_tile_16(sum, target, to, x, count));
  }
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

// The same between float32 rows, with a loop of its own for the sum of three.
AL_INLINE void sum_float_rows(float_sum sum, product_rounding rounding, float *target,
                              ptrdiff_t length) {
  if (sum.count != 3 || length < F32_TILE) {
    sum_rows_f32(sum, rounding, AL_FLOAT32, target, AL_FLOAT32, length);
    return;
  }
  const void *rows[] = {sum.rows[0], sum.rows[1], sum.rows[2]};
  const float weights[] = {sum.weights[0], sum.weights[1], sum.weights[2]};
  sum = (float_sum){3, rows, weights};
  FOR_EACH_ALIGNED_TILE(length, F32_TILE, 0,
                        sum_tile_f32(sum, rounding, AL_FLOAT32, target, AL_FLOAT32, x, count));
}

// Copies a row of floats, or rounds it half up to uint8.
AL_INLINE void store_row_f32(const float *row, void *target, al_dtype to, ptrdiff_t length) {
  const float_sum whole = {1, (const void *[]){row}, (const float[]){1}};
  sum_rows_f32(whole, ROUNDED_PRODUCTS, AL_FLOAT32, target, to, length);
}
