// The stencil: correlation with any window of weights.
//
// The window's rows lie in a ring in scratch, a uint8 image's widened to 16 bits. An output row is
// then one weighted sum of rows, with a row for each weight that is not 0.
#include "primitives/image/stencil/kernels/box.h"
#include "primitives/image/stencil/kernels/small_box.h"
#include "primitives/image/stencil/weights.h"

typedef union {
  int16_t whole[AL_MAX_WINDOW * AL_MAX_WINDOW + 1];
  float real[AL_MAX_WINDOW * AL_MAX_WINDOW];
} tap_weights;

static tap_weights *weights_of(const al_step *step, const void *state) {
  return (tap_weights *)((uint8_t *)state + ring_needs(step, stencil_rows(step)).state_bytes);
}

static al_kernel_needs needs(const al_step *step) {
  al_kernel_needs ring = ring_needs(step, stencil_rows(step));
  ring.state_bytes += sizeof(tap_weights);
  return ring;
}

static void prepare(const al_step *step, void *memory) {
  const al_stencil *stencil = &step->stencil;
  ring_state *state = memory;
  tap_weights *weights = weights_of(step, state);
  start_ring(step, stencil_rows(step), state);
  for (int32_t k = 0; k < stencil->height * stencil->width; k++) {
    if (al_stencil_weights(step)[k] == 0) continue;
    if (al_is_f32(step)) {
      weights->real[state->count] = al_stencil_weights(step)[k];
    } else {
      weights->whole[state->count] = (int16_t)al_stencil_weights(step)[k];
    }
    add_ring_tap(step, state, k);
  }
  if (!al_is_f32(step) && state->count % 2) {  // whole weights are taken in pairs
    weights->whole[state->count] = 0;
    add_ring_tap(step, state, 0);
  }
}

AL_INLINE void stencil_u8(const al_task *task, al_dtype to) {
  const ring_state *state = task->state;
  const int32_t divisor = task->step->stencil.divisor;
  integer_sum sum = {state->count, NULL, weights_of(task->step, state)->whole, divisor / 2,
                     __builtin_ctz((unsigned)divisor)};
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    sum.rows = advance_ring(task, y);
    sum_rows_32(sum, al_row(&task->outputs[0], y), to, al_row_length(&task->step->outputs[0]));
  }
}

static void run_u8(const al_task *task) {
  if (al_is_u8(task->step)) {
    stencil_u8(task, AL_UINT8);
  } else {
    stencil_u8(task, AL_INT16);
  }
}

AL_INLINE void stencil_f32(const al_task *task, product_rounding rounding) {
  const ring_state *state = task->state;
  float_sum sum = {state->count, NULL, weights_of(task->step, state)->real};
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    sum.rows = advance_ring(task, y);
    sum_rows_f32(sum, rounding, AL_FLOAT32, al_row(&task->outputs[0], y), AL_FLOAT32,
                 al_row_length(&task->step->outputs[0]));
  }
}

static void run_f32(const al_task *task) {
  if (task->step->stencil.ordered) {
    stencil_f32(task, ROUNDED_PRODUCTS);
  } else {
    stencil_f32(task, FUSED_PRODUCTS);
  }
}

static bool divides_by_shifting(const al_step *step) {
  return !al_is_f32(step) && (step->stencil.divisor & (step->stencil.divisor - 1)) == 0;
}

static bool is_f32_with_weights(const al_step *step) {
  for (int32_t k = 0; k < step->stencil.height * step->stencil.width; k++) {
    if (al_stencil_weights(step)[k] != 0) return al_is_f32(step);
  }
  return false;
}

const al_kernel AL_KERNELS(stencil)[] = {
    AL_KERNEL("box_small_u8", is_small_box, small_box_needs, prepare_small_box, run_small_box),
    AL_KERNEL("box_u8", is_box, box_needs, prepare_box, run_box),
    AL_KERNEL("stencil_u8", divides_by_shifting, needs, prepare, run_u8),
    AL_KERNEL("stencil_f32", is_f32_with_weights, needs, prepare, run_f32),
    {0},
};
