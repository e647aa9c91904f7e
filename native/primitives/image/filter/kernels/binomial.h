// The 3x3 and 5x5 filters with binomial taps on a uint8 image: a Gaussian's by default, and a
// Sobel's. They take one pass, in walks (column_walk.h).
//
// Each row is first summed along itself, with constant weights. The taps 1 2 1 are 1 1 applied
// twice, and -1 0 1 is 1 1 and then -1 1. So to sum down the rows takes only a chain of stages,
// each of which adds what it was given for the row above.
#pragma once

#include "primitives/loops/column_walk.h"

enum { MAX_STAGES = 2 * MAX_RADIUS };

// For each radius from 1.
static const int8_t smooth_taps[][MAX_STAGES + 1] = {{1, 2, 1}, {1, 4, 6, 4, 1}};
static const int8_t slope_taps[][MAX_STAGES + 1] = {{-1, 0, 1}, {-1, -2, 0, 2, 1}};

static bool has_taps(const al_taps *taps, const int8_t (*lists)[MAX_STAGES + 1]) {
  for (int32_t k = 0; k < taps->count; k++) {
    if (taps->weights[k] != lists[taps->count / 2 - 1][k]) return false;
  }
  return true;
}

// A blur makes the uint8 mean, and a gradient the int16 sum.
typedef enum { BLUR, GRADIENT_ALONG, GRADIENT_DOWN, NO_FORM } binomial_form;

static binomial_form form_of(const al_step *step) {
  const al_taps *down = &step->filter.vertical, *along = &step->filter.horizontal;
  const bool smooths_down = has_taps(down, smooth_taps),
             smooths_along = has_taps(along, smooth_taps);
  if (al_is_u8(step))
    return smooths_down && smooths_along && step->filter.shift == 2 * (down->count - 1) ? BLUR
                                                                                        : NO_FORM;
  if (step->filter.shift) return NO_FORM;
  if (smooths_down && has_taps(along, slope_taps)) return GRADIENT_ALONG;
  return smooths_along && has_taps(down, slope_taps) ? GRADIENT_DOWN : NO_FORM;
}

static bool is_binomial_u8(const al_step *step) {
  return can_walk(step, step->filter.vertical.count, step->filter.horizontal.count) &&
         form_of(step) != NO_FORM;
}

static al_kernel_needs binomial_needs(const al_step *step) {
  return walk_needs(step, &step->filter.border);
}

static void prepare_binomial(const al_step *step, void *state) {
  prepare_walk(step, &step->filter.border, step->filter.vertical.count / 2, state);
}

// Passes one more row through the stages, and returns the sum of the window that ends with it.
AL_INLINE vsums add_row(walk down, int radius, binomial_form form, int32_t row, vsums *above) {
  vsums sum =
      sum_along(down, row, radius, (form == GRADIENT_ALONG ? slope_taps : smooth_taps)[radius > 1]);
#pragma GCC unroll 4
  for (int s = 0; s < 2 * radius; s++) {
    const vsums given = sum;
    sum = form == GRADIENT_DOWN && s == 2 * radius - 1 ? sums_subtract(sum, above[s])
                                                       : sums_add(sum, above[s]);
    above[s] = given;
  }
  return sum;
}

AL_INLINE vu8 blurred(vsums sum, int radius) {
  return radius == 1 ? u8_round_sums(sum, 4) : u8_round_sums(sum, 8);
}

AL_INLINE void store_gradient(walk down, int32_t y, vsums sum) {
  int16_t *target = (int16_t *)down.targets[y] + down.x;
  vi16 halves[2];
  i16_from_sums(sum, halves);
  for (int v = 0; v < 2; v++) i16_store(target + v * I16_LANES, halves[v]);
}

AL_INLINE void filter_pair(walk down, int radius, binomial_form form, int32_t y, vsums *above) {
  const vsums first = add_row(down, radius, form, y + 2 * radius, above);
  const vsums second = add_row(down, radius, form, y + 2 * radius + 1, above);
  if (form == BLUR) {
    store_pair(down, y, blurred(first, radius), blurred(second, radius));
  } else {  // in the order of `store_pair`
    store_gradient(down, y + 1, second);
    store_gradient(down, y, first);
  }
}

AL_INLINE void walk_binomial(walk down, int radius, binomial_form form) {
  vsums above[MAX_STAGES];
  for (int s = 0; s < 2 * radius; s++) above[s] = sums_splat(0);
#pragma GCC unroll 4
  for (int s = 0; s < 2 * radius; s++) add_row(down, radius, form, s, above);
  FOR_WALKED_PAIRS(down, filter_pair(down, radius, form, y, above))
}

AL_INLINE void filter_binomial(const al_task *task, int radius, binomial_form form) {
  FOR_EACH_WALK(task, radius, walk_binomial(down, radius, form));
}

AL_INLINE void filter_with_radius(const al_task *task, int radius) {
  const binomial_form form = form_of(task->step);
  form == BLUR             ? filter_binomial(task, radius, BLUR)
  : form == GRADIENT_ALONG ? filter_binomial(task, radius, GRADIENT_ALONG)
                           : filter_binomial(task, radius, GRADIENT_DOWN);
}

static void run_binomial(const al_task *task) {
  task->step->filter.vertical.count == 3 ? filter_with_radius(task, 1)
                                         : filter_with_radius(task, 2);
}
