// A 3x3 or 5x5 filter on a uint8 image whose vertical taps are binomial, as a Sobel's are and a
// Gaussian's by default. It takes one pass, in walks (column_walk.h).
//
// The taps 1 2 1 are 1 1 applied twice, and -1 0 1 is 1 1 and then -1 1. So each row is summed
// along itself and passed through a chain of stages, each of which adds what it was given for the
// row above.
#pragma once

#include "primitives/image/filter/kernels/taps.h"
#include "primitives/loops/column_walk.h"

enum { MAX_STAGES = 2 * MAX_RADIUS };

// Whether the taps are 1 1 at every stage but the last, which may be -1 1.
static bool is_binomial(const al_taps *taps) {
  float expected[MAX_STAGES + 1] = {taps->weights[0], 1};
  for (int32_t length = 3; length <= taps->count; length++) {
    for (int32_t k = length - 1; k > 0; k--) expected[k] += expected[k - 1];
  }
  for (int32_t k = 0; k < taps->count; k++) {
    if (taps->weights[k] != expected[k]) return false;
  }
  return fabsf(expected[0]) == 1;
}

// A blur makes uint8 with a shift, and a gradient int16 without.
typedef enum { BLUR, GRADIENT_ALONG, GRADIENT_DOWN, NO_FORM } binomial_form;

static binomial_form form_of(const al_step *step) {
  const al_filter *filter = &step->filter;
  const bool subtracts = filter->vertical.weights[0] < 0;
  if (al_is_u8(step)) return filter->shift && !subtracts ? BLUR : NO_FORM;
  if (filter->shift) return NO_FORM;
  if (subtracts) return GRADIENT_DOWN;
  return filter->horizontal.weights[filter->horizontal.count / 2] == 0 ? GRADIENT_ALONG : NO_FORM;
}

static bool is_binomial_u8(const al_step *step) {
  const al_filter *filter = &step->filter;
  if (!can_walk(step, filter->vertical.count, filter->horizontal.count)) return false;
  for (int32_t k = 0; k < filter->horizontal.count; k++) {
    if (fabsf(filter->horizontal.weights[k]) > MAX_BYTE_WEIGHT) return false;
  }
  const axis_taps vertical = without_zeros(&filter->vertical),
                  horizontal = without_zeros(&filter->horizontal);
  return form_of(step) != NO_FORM && is_binomial(&filter->vertical) &&
         fits_16_bits(&vertical, &horizontal, filter->shift);
}

static al_kernel_needs binomial_needs(const al_step *step) {
  return walk_needs(step, &step->filter.border);
}

static void prepare_binomial(const al_step *step, void *state) {
  prepare_walk(step, &step->filter.border, step->filter.vertical.count / 2, state);
}

typedef struct {
  int radius;
  binomial_form form;
  int8_t weights[MAX_RADIUS + 1][2];  // the centre's, then the left and right at each distance
  vi16 half, scale;                   // of the shift: it multiplies and keeps the high 16 bits
} binomial;

AL_INLINE vsums add_row(walk down, const binomial *filter, int32_t row, vsums *above) {
  vsums sum = sums_splat(0);
  if (filter->form != GRADIENT_ALONG)
    sum = sums_of_products(load_tap(down, row, 0), filter->weights[0][0]);
  for (int k = 1; k <= filter->radius; k++) {
    sum =
        sums_add_products(sum, load_tap(down, row, -k), load_tap(down, row, k), filter->weights[k]);
  }
  for (int s = 0; s < 2 * filter->radius; s++) {
    const vsums given = sum;
    if (filter->form == GRADIENT_DOWN && s == 2 * filter->radius - 1) {
      sum = (vsums){i16_subtract(sum.low, above[s].low), i16_subtract(sum.high, above[s].high)};
    } else {
      sum = (vsums){i16_add(sum.low, above[s].low), i16_add(sum.high, above[s].high)};
    }
    above[s] = given;
  }
  return sum;
}

AL_INLINE vi16 shift_rounding(const binomial *filter, vi16 sum) {
  return i16_multiply_high_unsigned(i16_add(sum, filter->half), filter->scale);
}

AL_INLINE void filter_row(walk down, const binomial *filter, int32_t y, vsums *above) {
  const vsums sum = add_row(down, filter, y + 2 * filter->radius, above);
  if (filter->form == BLUR) {
    const vsums means = {shift_rounding(filter, sum.low), shift_rounding(filter, sum.high)};
    u8_store(down.targets[y] + down.x, u8_from_sums(means));
    return;
  }
  vi16 halves[2];
  i16_from_sums(sum, halves);
  for (int v = 0; v < 2; v++)
    i16_store((int16_t *)down.targets[y] + down.x + v * I16_LANES, halves[v]);
}

AL_INLINE void walk_binomial(walk down, const binomial *filter) {
  vsums above[MAX_STAGES];
  for (int s = 0; s < 2 * filter->radius; s++) above[s] = sums_splat(0);
#pragma GCC unroll 4
  for (int s = 0; s < 2 * filter->radius; s++) add_row(down, filter, s, above);
  FOR_WALKED_ROWS(down, 1, filter_row(down, filter, y, above))
}

AL_INLINE void filter_binomial(const al_task *task, int radius, binomial_form form) {
  const al_filter *given = &task->step->filter;
  const float *centre = given->horizontal.weights + radius;
  binomial filter = {radius,
                     form,
                     {{(int8_t)*centre}},
                     i16_splat((int16_t)(1 << given->shift >> 1)),
                     i16_splat((int16_t)(1 << 16 >> given->shift))};
  for (int k = 1; k <= radius; k++) {
    filter.weights[k][0] = (int8_t)centre[-k];
    filter.weights[k][1] = (int8_t)centre[k];
  }
  FOR_EACH_WALK(task, radius, walk_binomial(down, &filter));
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
