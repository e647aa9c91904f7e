// The rows and columns under each output of a reduction.
#pragma once

#include "primitives/kernel.h"

static inline al_range al_clip_window(int64_t first, int32_t length, int32_t size) {
  return (al_range){first < 0 ? 0 : (int32_t)first,
                    first + length > size ? size : (int32_t)(first + length)};
}

static inline al_range al_reduced_rows(const al_step *step, int32_t y) {
  const al_reduce *reduce = &step->reduce;
  return al_clip_window((int64_t)y * reduce->vertical_stride - reduce->top, reduce->height,
                        al_height(&step->inputs[0]));
}

static inline al_range al_reduced_columns(const al_step *step, int32_t x) {
  const al_reduce *reduce = &step->reduce;
  return al_clip_window((int64_t)x * reduce->horizontal_stride - reduce->left, reduce->width,
                        al_width(&step->inputs[0]));
}

static inline bool al_finds_index(al_reduction reduction) { return reduction >= AL_REDUCE_ARGMAX; }

static inline bool al_sums(al_reduction reduction) { return reduction <= AL_REDUCE_MEAN; }

// How many windows lie side by side.
static inline int32_t al_windows_across(const al_step *step) {
  return al_width(&step->outputs[0]) / (step->reduce.pairs ? 2 : 1);
}
