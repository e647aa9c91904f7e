// Resizes of a uint8 image to half its size whose float32 sums are exact, so that 16-bit lanes give
// the same bytes. Both work on a vector for each channel.
// - The mean of each 2x2 block: neighbouring bytes of two rows add in pairs.
// - A pyramid's level: a row is blurred by 1 4 6 4 1 down and along, and its even pixels are kept.
#pragma once

#include "primitives/image/resize/axes.h"
#include "primitives/loops/borders.h"
#include "primitives/loops/deinterleave.h"
#include "primitives/loops/weighted_rows.h"

enum { BLUR_TAPS = 5 };

// Whether output i has these weights around input 2 i.
static bool halves_axis(al_resize_axis table, int32_t outputs, int32_t taps, const float *weights) {
  if (table.taps != taps) return false;
  for (int32_t i = 0; i < outputs; i++) {
    if (table.first[i] != 2 * i - (taps - 1) / 2 ||
        memcmp(table.weights + (ptrdiff_t)taps * i, weights, (size_t)taps * sizeof *weights) != 0)
      return false;
  }
  return true;
}

// An odd side's last pixel is an output's centre only if `rounds_up`.
static bool halves_with(const al_step *step, int32_t taps, const float *weights, bool rounds_up) {
  const al_operand *input = &step->inputs[0], *output = &step->outputs[0];
  return al_is_u8(step) && al_channels(input) <= MAX_PLANES && al_width(output) >= U8_LANES &&
         2 * al_height(output) - rounds_up <= al_height(input) &&
         2 * al_width(output) - rounds_up <= al_width(input) &&
         halves_axis(al_vertical(step), al_height(output), taps, weights) &&
         halves_axis(al_horizontal(step), al_width(output), taps, weights);
}

static bool halves_u8(const al_step *step) {
  return halves_with(step, 2, (const float[]){0.5f, 0.5f}, false);
}

static bool is_pyramid_u8(const al_step *step) {
  return halves_with(step, BLUR_TAPS,
                     (const float[]){1.0f / 16, 4.0f / 16, 6.0f / 16, 4.0f / 16, 1.0f / 16}, true);
}

// Unless it `averages`, it keeps the even pixels of `upper`.
AL_INLINE void halve_vector(const uint8_t *upper, const uint8_t *lower, bool averages, int channels,
                            uint8_t *target, ptrdiff_t x) {
  vi16 halves[2][MAX_PLANES];
  vu8 above[MAX_PLANES], below[MAX_PLANES];
#pragma GCC unroll 2
  for (int k = 0; k < 2; k++) {
    const ptrdiff_t first = (2 * x + k * U8_LANES) * channels;
    u8_load_planes(upper + first, channels, above);
    if (averages) u8_load_planes(lower + first, channels, below);
    for (int c = 0; c < channels; c++) {
      halves[k][c] = averages ? i16_multiply_fraction(
                                    i16_add(i16_add_pairs(above[c]), i16_add_pairs(below[c])),
                                    i16_splat(32768 / 4))
                              : i16_even(above[c]);
    }
  }
  for (int c = 0; c < channels; c++) above[c] = u8_from_i16(halves[0][c], halves[1][c]);
  u8_store_planes(target + x * channels, channels, above);
}

AL_INLINE void halve_row(const uint8_t *upper, const uint8_t *lower, bool averages, int channels,
                         uint8_t *target, ptrdiff_t width) {
  FOR_EACH_ALIGNED_TILE(width, U8_LANES, 0, (void)count;
                        halve_vector(upper, lower, averages, channels, target, x));
}

static void run_halve(const al_task *task) {
  const al_operand *output = &task->step->outputs[0];
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const uint8_t *upper = al_row(&task->inputs[0], 2 * y),
                  *lower = al_row(&task->inputs[0], 2 * y + 1);
    uint8_t *target = al_row(&task->outputs[0], y);
    WITH_PLANES(al_channels(output),
                halve_row(upper, lower, true, planes, target, al_width(output)));
  }
}

// Scratch has the column sums between two margins, and then the blurred row.
static ptrdiff_t column_room(const al_step *step) {
  return round_up(al_row_length(&step->inputs[0]), AL_ALIGNMENT) + 2 * AL_ALIGNMENT;
}

static al_kernel_needs pyramid_needs(const al_step *step) {
  return (al_kernel_needs){
      .state_bytes = constant_row_bytes(&step->inputs[0], &step->resize.border),
      .scratch_bytes = (size_t)column_room(step) * (sizeof(int16_t) + 1)};
}

static void prepare_pyramid(const al_step *step, void *state) {
  write_constant_row(&step->inputs[0], &step->resize.border, state);
}

static void run_pyramid(const al_task *task) {
  const al_operand *input = &task->step->inputs[0], *output = &task->step->outputs[0];
  const al_border border = task->step->resize.border;
  const ptrdiff_t length = al_row_length(input), channels = al_channels(input);
  const int16_t constant = border.mode == AL_BORDER_CONSTANT ? (int16_t)(16 * border.value) : 0;
  int16_t *columns = (int16_t *)task->scratch + AL_ALIGNMENT;
  uint8_t *blurred = (uint8_t *)((int16_t *)task->scratch + column_room(task->step));
  const void *rows[BLUR_TAPS + 1], *shifted[BLUR_TAPS];
  for (int k = 0; k < BLUR_TAPS; k++) shifted[k] = columns + (k - 2) * channels;
  const byte_sum down = {BLUR_TAPS + 1, rows, (const int8_t[]){1, 4, 6, 4, 1, 0}, 0};
  const integer_sum along = {BLUR_TAPS, shifted, (const int16_t[]){1, 4, 6, 4, 1}, 128, 8};
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    for (int k = 0; k < BLUR_TAPS; k++)
      rows[k] = input_row(task, border.mode, 2 * y + k - 2, task->state);
    rows[BLUR_TAPS] = rows[BLUR_TAPS - 1];
    sum_byte_rows(down, columns, length);
    extend_row(columns, input, border.mode, (al_range){-2, 0}, &constant, sizeof constant);
    extend_row(columns, input, border.mode, (al_range){al_width(input), al_width(input) + 2},
               &constant, sizeof constant);
    sum_rows_16(along, blurred, AL_UINT8, length);
    uint8_t *target = al_row(&task->outputs[0], y);
    WITH_PLANES(channels, halve_row(blurred, NULL, false, planes, target, al_width(output)));
  }
}
