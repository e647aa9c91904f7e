// The box filter of 3x3 or 5x5 uint8 pixels, in walks (column_walk.h).
//
// Each row is summed along itself once. A running total gains that sum as the row enters the
// window, and loses it as the row leaves.
#pragma once

#include "primitives/image/stencil/kernels/box.h"
#include "primitives/loops/column_walk.h"

static bool is_small_box(const al_step *step) {
  return can_walk(step, step->stencil.height, step->stencil.width) && is_box(step);
}

static al_kernel_needs small_box_needs(const al_step *step) {
  return walk_needs(step, &step->stencil.border);
}

static void prepare_small_box(const al_step *step, void *state) {
  prepare_walk(step, &step->stencil.border, step->stencil.width / 2, state);
}

AL_INLINE vsums sum_box_row(walk down, int32_t row, int radius) {
  return sum_along(down, row, radius, (const int8_t[]){1, 1, 1, 1, 1});
}

// It multiplies by 4 / area. That errs by under 0.01 of a level, and no mean of 9 or 25 bytes is
// within 0.02 of a tie.
AL_INLINE vu8 box_mean(vsums total, int radius) {
  const vi16 share = i16_splat((int16_t)((4 << 15) / ((2 * radius + 1) * (2 * radius + 1)) + 1));
  const vsums quarters = {i16_multiply_fraction_down(total.low, share),
                          i16_multiply_fraction_down(total.high, share)};
  return u8_round_sums(quarters, 2);
}

// `above` has the sums of the window's rows but the last, and `total` their sum.
AL_INLINE vu8 blur_row(walk down, int radius, int32_t y, vsums *above, vsums *total) {
  const vsums entering = sum_box_row(down, y + 2 * radius, radius),
              all = sums_add(*total, entering);
  *total = sums_subtract(all, above[0]);
  for (int k = 1; k < 2 * radius; k++) above[k - 1] = above[k];
  above[2 * radius - 1] = entering;
  return box_mean(all, radius);
}

AL_INLINE void blur_pair(walk down, int radius, int32_t y, vsums *above, vsums *total) {
  const vu8 first = blur_row(down, radius, y, above, total);
  store_pair(down, y, first, blur_row(down, radius, y + 1, above, total));
}

AL_INLINE void walk_box(walk down, int radius) {
  vsums above[2 * MAX_RADIUS], total = sums_splat(0);
#pragma GCC unroll 4
  for (int k = 0; k < 2 * radius; k++)
    total = sums_add(total, above[k] = sum_box_row(down, k, radius));
  FOR_WALKED_PAIRS(down, blur_pair(down, radius, y, above, &total))
}

AL_INLINE void box_walks(const al_task *task, int radius) {
  FOR_EACH_WALK(task, radius, walk_box(down, radius));
}

static void run_small_box(const al_task *task) {
  task->step->stencil.width == 3 ? box_walks(task, 1) : box_walks(task, 2);
}
