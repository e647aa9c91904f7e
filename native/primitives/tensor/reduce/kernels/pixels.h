// Reductions of uint8 windows that are wide and have few channels, as an image's statistics are.
//
// Vectors run along each row of a window, and their lanes are combined at the end. The last vector
// steps back to end with the row; a sum masks the lanes that it has already counted.
#pragma once

#include "primitives/element.h"
#include "primitives/kernel.h"
#include "primitives/loops/deinterleave.h"
#include "primitives/tensor/reduce/windows.h"
#include "simd/statistics.h"

enum { MAX_SUMMED_WIDTH = 1 << 16 };  // so that a row's squares fit 32 bits

static bool is_sum_of_pixels(const al_step *step) {
  const al_reduce *reduce = &step->reduce;
  return step->inputs[0].dtype == AL_UINT8 && al_channels(&step->inputs[0]) <= MAX_PLANES &&
         reduce->reduction == AL_REDUCE_SUM && reduce->factor == 0 &&
         reduce->width <= MAX_SUMMED_WIDTH;
}

#define EIGHT(n) n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7, n + 8
static const uint8_t lane_numbers[] = {EIGHT(0),  EIGHT(8),  EIGHT(16), EIGHT(24),
                                       EIGHT(32), EIGHT(40), EIGHT(48), EIGHT(56)};
#undef EIGHT

AL_INLINE void sum_pixels(const uint8_t *row, ptrdiff_t width, int channels, bool squares,
                          int64_t *sums) {
  if (width < U8_LANES) {
    for (ptrdiff_t x = 0; x < width; x++, row += channels) {
      for (int c = 0; c < channels; c++) sums[c] += squares ? row[c] * row[c] : row[c];
    }
    return;
  }
  vtotals totals[MAX_PLANES];
  vu8 values[MAX_PLANES];
  const ptrdiff_t whole = (width - 1) / U8_LANES * U8_LANES;
  const vu8 counted = u8_splat((uint8_t)(whole + U8_LANES - width));
  u8_load_planes(row + (width - U8_LANES) * channels, channels, values);
  for (int c = 0; c < channels; c++)
    totals[c] = totals_add(totals_zero(),
                           u8_where_greater(u8_load(lane_numbers), counted, values[c]), squares);
#pragma GCC unroll 2
  for (ptrdiff_t x = 0; x < whole; x += U8_LANES) {
    u8_load_planes(row + x * channels, channels, values);
    for (int c = 0; c < channels; c++) totals[c] = totals_add(totals[c], values[c], squares);
  }
  for (int c = 0; c < channels; c++) sums[c] += totals_sum(totals[c]);
}

static void run_sum_of_pixels(const al_task *task) {
  const al_step *step = task->step;
  const ptrdiff_t channels = al_channels(&step->inputs[0]);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    for (int32_t x = 0; x < al_width(&step->outputs[0]); x++) {
      const al_range rows = al_reduced_rows(step, y), columns = al_reduced_columns(step, x);
      const ptrdiff_t width = columns.end - columns.begin;
      int64_t sums[MAX_PLANES] = {0};
      for (int32_t i = rows.begin; i < rows.end; i++) {
        const uint8_t *row =
            (const uint8_t *)al_row(&task->inputs[0], i) + columns.begin * channels;
        WITH_PLANES(channels, step->reduce.squares ? sum_pixels(row, width, planes, true, sums)
                                                   : sum_pixels(row, width, planes, false, sums));
      }
      for (ptrdiff_t c = 0; c < channels; c++)
        al_write_low_bits(step->outputs[0].dtype, al_row(&task->outputs[0], y), x * channels + c,
                          sums[c]);
    }
  }
}

static bool is_extreme_of_pixels(const al_step *step) {
  return step->inputs[0].dtype == AL_UINT8 && al_channels(&step->inputs[0]) == 1 &&
         !al_sums(step->reduce.reduction) && step->reduce.width >= 16;
}

AL_INLINE uint8_t extreme_pixel(const al_rows *input, al_range rows, al_range columns,
                                bool highest) {
  const ptrdiff_t width = columns.end - columns.begin;
  vu8 best = u8_splat(highest ? 0 : UINT8_MAX);
  for (int32_t y = rows.begin; y < rows.end; y++) {
    const uint8_t *row = (const uint8_t *)al_row(input, y) + columns.begin;
    if (width < U8_LANES) {
      for (ptrdiff_t x = 0; x < width; x++) best = u8_extreme(best, u8_splat(row[x]), highest);
      continue;
    }
    vu8 other = u8_extreme(u8_load(row), u8_load(row + width - U8_LANES), highest);
    ptrdiff_t x = U8_LANES - misalignment(row, AL_UINT8);
    for (; x + 2 * U8_LANES <= width; x += 2 * U8_LANES) {
      best = u8_extreme(best, u8_load(row + x), highest);
      other = u8_extreme(other, u8_load(row + x + U8_LANES), highest);
    }
    if (x + U8_LANES <= width) best = u8_extreme(best, u8_load(row + x), highest);
    best = u8_extreme(best, other, highest);
  }
  return highest ? UINT8_MAX - u8_lowest_lane(u8_subtract_saturate(u8_splat(UINT8_MAX), best))
                 : u8_lowest_lane(best);
}

static int64_t place_of(uint8_t value, const al_rows *input, al_range rows, al_range columns) {
  const int64_t width = columns.end - columns.begin;
  for (int32_t y = rows.begin;; y++) {
    const uint8_t *row = (const uint8_t *)al_row(input, y) + columns.begin,
                  *found = memchr(row, value, (size_t)width);
    if (found || y + 1 == rows.end) return (y - rows.begin) * width + (found ? found - row : 0);
  }
}

static void run_extreme_of_pixels(const al_task *task) {
  const al_step *step = task->step;
  const al_reduction reduction = step->reduce.reduction;
  const bool highest = reduction == AL_REDUCE_MAX || reduction == AL_REDUCE_ARGMAX;
  const al_rows *input = &task->inputs[0];
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    uint8_t *target = al_row(&task->outputs[0], y);
    for (int32_t x = 0; x < al_width(&step->outputs[0]); x++) {
      const al_range rows = al_reduced_rows(step, y), columns = al_reduced_columns(step, x);
      const uint8_t value = highest ? extreme_pixel(input, rows, columns, true)
                                    : extreme_pixel(input, rows, columns, false);
      if (al_finds_index(reduction)) {
        al_write_low_bits(step->outputs[0].dtype, target, x, place_of(value, input, rows, columns));
      } else {
        target[x] = value;
      }
    }
  }
}
