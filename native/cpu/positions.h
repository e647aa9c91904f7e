// Where pad, gather and reduce read, as every kernel and al_input_window see it.
#pragma once

#include <math.h>

#include "cpu/geometry.h"
#include "cpu/kernel.h"

// The row of an elementwise input that output row `y` reads.
static inline const void *al_broadcast_row(const al_task *task, int input, int32_t y) {
  return al_row(&task->inputs[input], al_height(&task->step->inputs[input]) == 1 ? 0 : y);
}

// The position inside [0, size) that `position` shows, or -1 for the constant.
static inline int32_t al_pad_position(al_pad_mode mode, int32_t position, int32_t size) {
  if (position >= 0 && position < size) return position;
  if (mode == AL_PAD_CONSTANT) return -1;
  if (mode == AL_PAD_REPLICATE || size == 1) return position < 0 ? 0 : size - 1;
  const int64_t repeats_edge = mode == AL_PAD_SYMMETRIC, period = 2 * (size - 1 + repeats_edge);
  const int64_t phase = (position % period + period) % period;
  return (int32_t)(phase < size ? phase : period - phase - repeats_edge);
}

// The input row that a gather copies to output row `y`. No index can lead outside the input.
static inline int32_t al_gathered_row(const al_task *task, int32_t y) {
  const al_operand *indices = &task->step->inputs[1];
  const void *given = al_row(&task->inputs[1], y);
  int64_t row = 0;
  for (ptrdiff_t k = 0; k < al_row_length(indices); k++) {
    const int64_t length = task->step->gather.lengths[k];
    int64_t index =
        indices->dtype == AL_INT32 ? ((const int32_t *)given)[k] : ((const int64_t *)given)[k];
    if (index < 0) index += length;
    row = row * length + (index < 0 ? 0 : index >= length ? length - 1 : index);
  }
  return (int32_t)row;
}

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

static inline bool al_finds_place(al_reduction reduction) { return reduction >= AL_REDUCE_ARGMAX; }
static inline bool al_sums(al_reduction reduction) { return reduction <= AL_REDUCE_MEAN; }
