// The median of 5x5 pixels, or of 3x3 in float32, with no branches.
//
// Neighbouring windows share all columns but one, so each column is sorted once, into as many rows
// of scratch as it has values. Sorting a window's rows as well leaves it ascending both ways, and
// its median is then that of three values: the highest on the diagonal above the middle one, the
// median of the middle one, and the lowest below it. The compiler drops every comparison that
// these do not need.
#pragma once

#include "primitives/image/rank/kernels/order.h"

enum { MAX_SORTED = 5 };

AL_INLINE void order_two(vu8 *v, int a, int b, al_dtype dtype) {
  const vu8 low = lower(v[a], v[b], dtype);
  v[b] = higher(v[a], v[b], dtype);
  v[a] = low;
}

AL_INLINE void sort_few(vu8 *v, int size, al_dtype dtype) {
  order_two(v, 0, 1, dtype);
  if (size == 3) {
    order_two(v, 1, 2, dtype);
    order_two(v, 0, 1, dtype);
    return;
  }
  order_two(v, 3, 4, dtype);
  order_two(v, 2, 4, dtype);
  order_two(v, 2, 3, dtype);
  order_two(v, 0, 3, dtype);
  order_two(v, 0, 2, dtype);
  order_two(v, 1, 4, dtype);
  order_two(v, 1, 3, dtype);
  order_two(v, 1, 2, dtype);
}

AL_INLINE void sort_columns(const void *const *rows, uint8_t *const *sorted, int size,
                            al_dtype dtype, ptrdiff_t x, ptrdiff_t count) {
  vu8 column[MAX_SORTED];
  tile_stage stage;
  for (int k = 0; k < size; k++)
    column[k] =
        load_ordered(readable((const uint8_t *)rows[k] + x, count, U8_LANES, 1, &stage), dtype);
  sort_few(column, size, dtype);
  for (int k = 0; k < size; k++) u8_store(sorted[k] + x, column[k]);
}

AL_INLINE void sort_window_row(vu8 *row, const uint8_t *centre, ptrdiff_t pixel, int size,
                               al_dtype dtype) {
  for (int j = 0; j < size; j++) row[j] = u8_load(centre + (j - size / 2) * pixel);
  sort_few(row, size, dtype);
}

AL_INLINE void pick_median(uint8_t *const *sorted, ptrdiff_t pixel, int size, al_dtype dtype,
                           uint8_t *target, ptrdiff_t x, ptrdiff_t count) {
  vu8 row[MAX_SORTED], diagonal[MAX_SORTED], three[3] = {0};
#pragma GCC unroll 5
  for (int k = 0; k < size; k++) {
    sort_window_row(row, sorted[k] + x, pixel, size, dtype);
    const int j = size - 1 - k;
    diagonal[k] = row[j];
    if (size == 3) continue;
    if (j > 0) three[0] = k == 0 ? row[j - 1] : higher(three[0], row[j - 1], dtype);
    if (k > 0) three[2] = k == 1 ? row[j + 1] : lower(three[2], row[j + 1], dtype);
  }
  sort_few(diagonal, size, dtype);
  three[1] = diagonal[size / 2];
  if (size > 3) sort_few(three, 3, dtype);  // of 3x3, the middle diagonal alone decides
  store_u8_tile(target + x, count, &three[1], 1);
}

AL_INLINE void median_rows(const al_task *task, int size, al_dtype dtype) {
  const rectangle_state *state = task->state;
  const ptrdiff_t element = dtype == AL_UINT8 ? 1 : 4,
                  bytes = al_row_length(&task->step->inputs[0]) * element,
                  pixel = al_channels(&task->step->inputs[0]) * element;
  const void *rows[MAX_SORTED];
  uint8_t *sorted[MAX_SORTED];
  for (int k = 0; k < size; k++) sorted[k] = scratch_row(task, &state->rows, k);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    uint8_t *target = al_row(&task->outputs[0], y);
    point_at_window(task, y, size, rows);
    FOR_EACH_OVERLAPPING_TILE(bytes, U8_LANES, sort_columns(rows, sorted, size, dtype, x, count));
    for (int k = 0; k < size; k++)
      extend_both_ends(task, &state->rows, sorted[k], state->constant_row, element);
    FOR_EACH_OVERLAPPING_TILE(bytes, U8_LANES,
                              pick_median(sorted, pixel, size, dtype, target, x, count));
  }
}

static bool is_small_median(const al_step *step) {
  const al_rank *rank = &step->rank;
  return is_rectangle(step) && rank->height == rank->width &&
         (rank->width == 5 || (rank->width == 3 && al_is_f32(step))) &&
         rank->index == rank->width * rank->width / 2;
}

static al_kernel_needs median_needs(const al_step *step) {
  return rectangle_needs(step, step->rank.height);
}

static void run_median(const al_task *task) {
  const bool three = task->step->rank.width == 3;
  if (al_is_u8(task->step)) {
    median_rows(task, 5, AL_UINT8);
  } else {
    three ? median_rows(task, 3, AL_FLOAT32) : median_rows(task, 5, AL_FLOAT32);
  }
}
