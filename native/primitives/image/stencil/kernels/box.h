// The box filter: a uint8 stencil whose weights are all 1.
//
// One row of column sums follows the window down the image: each step adds the row that enters and
// takes away the one that leaves. The horizontal pass adds that row at each offset, and divides by
// multiplying: in 16 bits where that is exact, and otherwise in float32.
#pragma once

#include "primitives/image/stencil/weights.h"
#include "primitives/loops/box_means.h"
#include "primitives/loops/weighted_rows.h"
#include "primitives/loops/window_rows.h"

typedef struct {
  window_rows rows;
  box_divisor divisor;  // with no multiplier, it divides in float32
  alignas(AL_ALIGNMENT) uint8_t constant_row[];
} box_state;

static bool is_box(const al_step *step) {
  const al_stencil *stencil = &step->stencil;
  const int32_t area = stencil->height * stencil->width;
  for (int32_t k = 0; k < area; k++) {
    if (al_stencil_weights(step)[k] != 1) return false;
  }
  return al_is_u8(step) && stencil->divisor == area && area > 1;
}

static window_rows stencil_rows(const al_step *step) {
  const al_stencil *stencil = &step->stencil;
  return rows_for(step, stencil->height, stencil->width, stencil->border,
                  al_is_f32(step) ? AL_FLOAT32 : AL_INT16);
}

static al_kernel_needs box_needs(const al_step *step) {
  return (al_kernel_needs){
      .state_bytes =
          sizeof(box_state) + constant_row_bytes(&step->inputs[0], &step->stencil.border),
      .scratch_bytes = (size_t)stencil_rows(step).pitch};
}

static void prepare_box(const al_step *step, void *memory) {
  box_state *state = memory;
  state->rows = stencil_rows(step);
  state->divisor = divisor_for((uint64_t)step->stencil.divisor);
  write_constant_row(&step->inputs[0], &step->stencil.border, state->constant_row);
}

AL_INLINE vi16 slide_vector(const int16_t *columns, const uint8_t *entering, const uint8_t *leaving,
                            ptrdiff_t x) {
  const vi16 sum = i16_add(i16_load(columns + x), i16_load_u8(entering + x));
  return leaving ? i16_subtract(sum, i16_load_u8(leaving + x)) : sum;
}

// The last vector steps back to end with the row, so it is computed before the others are stored.
AL_INLINE void slide_row(int16_t *columns, const uint8_t *entering, const uint8_t *leaving,
                         ptrdiff_t length) {
  tile_stage stages[2];
  if (length < I16_LANES) {
    entering = stage_in(&stages[0], entering, (size_t)length);
    if (leaving) leaving = stage_in(&stages[1], leaving, (size_t)length);
  }
  const ptrdiff_t end = larger(length - I16_LANES, 0);
  const vi16 last = slide_vector(columns, entering, leaving, end);
#pragma GCC unroll 2
  for (ptrdiff_t x = 0; x < end; x += I16_LANES)
    i16_store(columns + x, slide_vector(columns, entering, leaving, x));
  i16_store(columns + end, last);
}

// The area is odd, so no mean is nearer than 0.5 / area to a tie: well past float32's error.
AL_INLINE void mean_tile_f32(box_row row, uint8_t *target, ptrdiff_t x, ptrdiff_t count) {
  vf32 sums[TILE_VECTORS], values[TILE_VECTORS];
  for (int v = 0; v < TILE_VECTORS; v++) sums[v] = f32_splat((float)row.area / 2);
  for (int32_t k = 0; k < row.width; k++) {
    load_f32_tile(row.left + k * row.channels, AL_INT16, x, F32_TILE, values);
    for (int v = 0; v < TILE_VECTORS; v++) sums[v] = f32_add(sums[v], values[v]);
  }
  for (int v = 0; v < TILE_VECTORS; v++)
    sums[v] = f32_multiply(sums[v], f32_splat(1 / (float)row.area));
  store_f32_tile(target, AL_UINT8, x, count, sums);
}

static void run_box(const al_task *task) {
  const box_state *state = task->state;
  const window_rows rows = state->rows;
  const ptrdiff_t length = al_row_length(&task->step->inputs[0]),
                  channels = al_channels(&task->step->inputs[0]);
  const al_border_mode mode = rows.border.mode;
  const int32_t radius = rows.height / 2;
  const int16_t constant =
      mode == AL_BORDER_CONSTANT ? (int16_t)((float)rows.height * rows.border.value) : 0;
  int16_t *columns = (int16_t *)scratch_row(task, &rows, 0);
  const box_row row = {columns - rows.width / 2 * channels, channels, rows.width,
                       rows.height * rows.width, state->divisor};
  memset(task->scratch, 0, (size_t)rows.pitch);
  for (int32_t y = task->rows.begin - 2 * radius; y < task->rows.end; y++) {
    const uint8_t *entering = input_row(task, mode, y + radius, state->constant_row);
    const uint8_t *leaving =
        y > task->rows.begin ? input_row(task, mode, y - radius - 1, state->constant_row) : NULL;
    slide_row(columns, entering, leaving, length);
    if (y < task->rows.begin) continue;
    extend_both_ends(task, &rows, columns, &constant, sizeof constant);
    uint8_t *target = al_row(&task->outputs[0], y);
    if (row.divisor.multiplier) {
      FOR_EACH_OVERLAPPING_TILE(length, I16_TILE, mean_tile_16(row, target, x, count));
    } else {
      FOR_EACH_OVERLAPPING_TILE(length, F32_TILE, mean_tile_f32(row, target, x, count));
    }
  }
}
