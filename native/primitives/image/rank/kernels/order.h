// Comparing vectors of uint8 or of float32. Both travel as bytes, so one kernel serves the two.
#pragma once

#include "primitives/image/rank/mask.h"
#include "primitives/loops/window_rows.h"

AL_INLINE vf32 as_floats(vu8 bytes) {
  vf32 floats;
  memcpy(&floats, &bytes, sizeof floats);
  return floats;
}

AL_INLINE vu8 as_bytes(vf32 floats) {
  vu8 bytes;
  memcpy(&bytes, &floats, sizeof bytes);
  return bytes;
}

AL_INLINE vu8 lower(vu8 a, vu8 b, al_dtype dtype) {
  return dtype == AL_UINT8 ? u8_lower(a, b) : as_bytes(f32_lower(as_floats(a), as_floats(b)));
}

AL_INLINE vu8 higher(vu8 a, vu8 b, al_dtype dtype) {
  return dtype == AL_UINT8 ? u8_higher(a, b) : as_bytes(f32_higher(as_floats(a), as_floats(b)));
}

// NaN becomes infinity, so that any two values have an order.
AL_INLINE vu8 load_ordered(const uint8_t *p, al_dtype dtype) {
  return dtype == AL_UINT8 ? u8_load(p) : lower(u8_load(p), as_bytes(f32_splat(INFINITY)), dtype);
}

static window_rows rank_rows(const al_step *step) {
  const al_rank *rank = &step->rank;
  return rows_for(step, rank->height, rank->width, rank->border, step->inputs[0].dtype);
}

static bool is_rectangle(const al_step *step) {
  return al_mask_count(step) == step->rank.height * step->rank.width;
}

static bool is_extreme(const al_step *step) {
  return step->rank.index == 0 || step->rank.index == al_mask_count(step) - 1;
}

// The state of a kernel that starts with a pass down the columns of a rectangle.
typedef struct {
  window_rows rows;
  alignas(AL_ALIGNMENT) uint8_t constant_row[];
} rectangle_state;

static al_kernel_needs rectangle_needs(const al_step *step, int32_t scratch_rows) {
  return (al_kernel_needs){.state_bytes = sizeof(rectangle_state) +
                                          constant_row_bytes(&step->inputs[0], &step->rank.border),
                           .scratch_bytes = (size_t)(scratch_rows * rank_rows(step).pitch)};
}

static void prepare_rectangle(const al_step *step, void *memory) {
  rectangle_state *state = memory;
  state->rows = rank_rows(step);
  write_constant_row(&step->inputs[0], &step->rank.border, state->constant_row);
}

AL_INLINE void point_at_window(const al_task *task, int32_t y, int32_t height, const void **rows) {
  const rectangle_state *state = task->state;
  for (int32_t k = 0; k < height; k++)
    rows[k] = input_row(task, state->rows.border.mode, y + k - height / 2, state->constant_row);
}
