// Resize of a one-channel uint8 image in which each output is the mean of a 2x2 block.
//
// Two input rows are read side by side, once. Neighbouring bytes add in pairs into 16 bits, so
// there is no table and no scratch. Such a mean is exact in float32, so the general kernel agrees.
#pragma once

#include "cpu/kernels/tiles.h"

static bool halves_axis(const al_resampling *table, int32_t inputs, int32_t outputs) {
  if (table->taps != 2 || 2 * outputs > inputs) return false;
  for (int32_t i = 0; i < outputs; i++) {
    const float *weights = table->weights + 2 * i;
    if (table->first[i] != 2 * i || weights[0] != 0.5f || weights[1] != 0.5f) return false;
  }
  return true;
}

static bool halves_u8(const al_step *step) {
  const al_operand *input = &step->inputs[0], *output = &step->outputs[0];
  return al_is_u8(step) && al_channels(input) == 1 &&
         halves_axis(&step->resize.vertical, al_height(input), al_height(output)) &&
         halves_axis(&step->resize.horizontal, al_width(input), al_width(output));
}

AL_INLINE void halve_tile(const uint8_t *upper, const uint8_t *lower, uint8_t *target, ptrdiff_t x,
                          ptrdiff_t count) {
  tile_stage stages[2];
  upper = readable(upper + 2 * x, count, I16_TILE, 2, &stages[0]);
  lower = readable(lower + 2 * x, count, I16_TILE, 2, &stages[1]);
  vi16 means[TILE_VECTORS];
  for (int v = 0; v < TILE_VECTORS; v++) {
    const vi16 sum = i16_add(i16_add_pairs(u8_load(upper + v * U8_LANES)),
                             i16_add_pairs(u8_load(lower + v * U8_LANES)));
    means[v] = i16_shift_right_unsigned(i16_add(sum, i16_splat(2)), 2);
  }
  store_i16_tile(target, AL_UINT8, x, count, means);
}

static void run_halve(const al_task *task) {
  const ptrdiff_t width = al_width(&task->step->outputs[0]);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const uint8_t *upper = al_row(&task->inputs[0], 2 * y),
                  *lower = al_row(&task->inputs[0], 2 * y + 1);
    uint8_t *target = al_row(&task->outputs[0], y);
    FOR_EACH_OVERLAPPING_TILE(width, I16_TILE, halve_tile(upper, lower, target, x, count));
  }
}
