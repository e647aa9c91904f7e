// A resize's tables, and the order of its passes.
#pragma once

#include "primitives/kernel.h"

// An `al_resampling` with its tables found.
typedef struct {
  int32_t taps;
  const int32_t *first;
  const float *weights;
} al_resize_axis;

static inline al_resize_axis al_axis_of(const al_step *step, const al_resampling *axis) {
  return (al_resize_axis){axis->taps, al_table_at(step, axis->first),
                          al_table_at(step, axis->weights)};
}
static inline al_resize_axis al_vertical(const al_step *step) {
  return al_axis_of(step, &step->resize.vertical);
}
static inline al_resize_axis al_horizontal(const al_step *step) {
  return al_axis_of(step, &step->resize.horizontal);
}

// Resampling along a row costs more than across rows, so it is done where there are fewer rows.
static inline bool al_resizes_vertically_first(const al_step *step) {
  return al_height(&step->outputs[0]) <= al_height(&step->inputs[0]);
}

// Whether a resize only picks pixels, with no arithmetic.
static inline bool al_resize_picks(const al_step *step) {
  return step->resize.vertical.taps == 1 && step->resize.horizontal.taps == 1;
}

static inline bool al_resizes_in_fixed_point(const al_step *step) {
  return al_is_u8(step) && step->resize.vertical.taps == 2 && step->resize.horizontal.taps == 2;
}

enum { AL_WHOLE_WEIGHT = 1 << AL_RESIZE_WEIGHT_BITS };

// The weight of an output's second tap in fixed point, from 0 to AL_WHOLE_WEIGHT.
static inline int32_t al_second_weight(al_resize_axis axis, ptrdiff_t output) {
  const float weight = axis.weights[2 * output + 1];
  return weight < 1 ? (int32_t)rintf(weight * AL_WHOLE_WEIGHT) : AL_WHOLE_WEIGHT;
}
