// Resize of a uint8 image with two taps on each axis, straight from its bytes.
//
// A quad of lanes is up to four neighbouring output elements whose taps all lie in one window of 16
// input bytes, so one load and one shuffle fetch them, whatever the channels. A quad holds fewer
// when a strong shrink puts the taps far apart. No input is converted unless an output needs it.
// - Shrinking: pick from both input rows, sum down and then along, and store.
// - Growing: resample each input row once, keep the last two, and sum them for each output row.
#pragma once

#include "primitives/border.h"
#include "primitives/image/resize/axes.h"
#include "primitives/loops/borders.h"
#include "primitives/loops/weighted_rows.h"

// One vector of outputs.
typedef struct {
  uint8_t picks[U8_LANES];
  float weights[2][F32_LANES];
} picked_taps;

typedef struct {
  int32_t quad_outputs;    // 1 to 4
  ptrdiff_t vectors;       // whole tiles of them
  const int32_t *windows;  // for each quad, in bytes from the row's start
  const picked_taps *taps;
} pick_table;

typedef struct {
  int64_t quad_outputs, vectors;
  uint64_t windows, taps, constant_row, state_bytes;  // byte offsets in the state
  uint64_t resampled_pitch;
} bilinear_state;

// The input byte under tap `k` of an output element; negative for a constant border that counts.
static ptrdiff_t tap_byte(const al_step *step, ptrdiff_t element, int k) {
  const al_operand *input = &step->inputs[0];
  const al_resize_axis axis = al_horizontal(step);
  const ptrdiff_t x = element / al_channels(input);
  const int32_t position = axis.first[x] + (axis.weights[2 * x + k] == 0 ? 1 - k : k);
  const ptrdiff_t column = al_border_position(step->resize.border.mode, position, al_width(input));
  return column * al_channels(input) + element % al_channels(input);
}

// Spare lanes repeat the quad's last output, and spare quads the row's.
static ptrdiff_t lane_element(const al_step *step, int32_t quad_outputs, ptrdiff_t quad, int lane) {
  return smaller(quad * quad_outputs + smaller(lane, quad_outputs - 1),
                 al_row_length(&step->outputs[0]) - 1);
}

// Where a quad's window starts; negative if no window holds its taps.
static ptrdiff_t quad_window(const al_step *step, int32_t quad_outputs, ptrdiff_t quad) {
  ptrdiff_t lowest = al_row_length(&step->inputs[0]) - PICK_WINDOW, highest = 0;
  for (int i = 0; i < 2 * quad_outputs; i++) {
    const ptrdiff_t byte = tap_byte(step, lane_element(step, quad_outputs, quad, i / 2), i % 2);
    lowest = smaller(lowest, byte);
    highest = larger(highest, byte);
  }
  return highest - lowest < PICK_WINDOW ? lowest : -1;
}

// The most outputs that every quad can hold, which may be none.
static int32_t most_quad_outputs(const al_step *step) {
  const ptrdiff_t length = al_row_length(&step->outputs[0]);
  for (int32_t outputs = 4; outputs > 0; outputs--) {
    ptrdiff_t quad = 0;
    while (quad * outputs < length && quad_window(step, outputs, quad) >= 0) quad++;
    // The spare quads hold the last output alone, so they fit if its own quad does.
    if (quad * outputs >= length) return outputs;
  }
  return 0;
}

static bool is_bilinear_u8(const al_step *step) {
  return al_is_u8(step) && step->resize.vertical.taps == 2 && step->resize.horizontal.taps == 2 &&
         most_quad_outputs(step) > 0;
}

static bilinear_state lay_out_bilinear(const al_step *step) {
  const int32_t quad_outputs = most_quad_outputs(step);
  const ptrdiff_t outputs = QUADS * quad_outputs, length = al_row_length(&step->outputs[0]);
  const ptrdiff_t vectors = round_up(length, TILE_VECTORS * outputs) / outputs;
  bilinear_state state = {.quad_outputs = quad_outputs, .vectors = vectors};
  size_t bytes = 0;
  reserve(&bytes, sizeof state);
  state.windows = reserve(&bytes, (size_t)vectors * QUADS * sizeof(int32_t));
  state.taps = reserve(&bytes, (size_t)vectors * sizeof(picked_taps));
  state.constant_row = reserve(&bytes, constant_row_bytes(&step->inputs[0], &step->resize.border));
  state.state_bytes = bytes;
  state.resampled_pitch = aligned(vectors * VECTOR_BYTES);
  return state;
}

static pick_table table_of(const bilinear_state *state) {
  return (pick_table){(int32_t)state->quad_outputs, (ptrdiff_t)state->vectors,
                      at(state, state->windows), at(state, state->taps)};
}

static al_kernel_needs bilinear_needs(const al_step *step) {
  const bilinear_state state = lay_out_bilinear(step);
  const size_t kept_rows = al_resizes_vertically_first(step) ? state.quad_outputs < 4 : 2;
  return (al_kernel_needs){.state_bytes = state.state_bytes,
                           .scratch_bytes = kept_rows * state.resampled_pitch};
}

static void prepare_bilinear(const al_step *step, void *memory) {
  bilinear_state *state = memory;
  *state = lay_out_bilinear(step);
  const pick_table table = table_of(state);
  int32_t *windows = at(state, state->windows);
  picked_taps *taps = at(state, state->taps);
  for (ptrdiff_t quad = 0; quad < table.vectors * QUADS; quad++) {
    windows[quad] = (int32_t)quad_window(step, table.quad_outputs, quad);
    picked_taps *vector = &taps[quad / QUADS];
    for (int i = 0; i < 8; i++) {
      const ptrdiff_t element = lane_element(step, table.quad_outputs, quad, i / 2);
      const ptrdiff_t lane = quad % QUADS * 4 + i / 2, k = i % 2,
                      x = element / al_channels(&step->inputs[0]);
      vector->picks[4 * lane + 2 * k] = (uint8_t)(tap_byte(step, element, i % 2) - windows[quad]);
      vector->picks[4 * lane + 2 * k + 1] = NO_PICK;
      vector->weights[k][lane] = al_horizontal(step).weights[2 * x + k];
    }
  }
  write_constant_row(&step->inputs[0], &step->resize.border, at(state, state->constant_row));
}

static const uint8_t *bilinear_source(const al_task *task, int32_t y) {
  const bilinear_state *state = task->state;
  return input_row(task, task->step->resize.border.mode, y, at(state, state->constant_row));
}

AL_INLINE vf32 blend(vf32 a, vf32 a_weight, vf32 b, vf32 b_weight) {
  return f32_add(f32_multiply(a, a_weight), f32_multiply(b, b_weight));
}

// The input of the horizontal pass: one row, or the weighted sum of two.
typedef struct {
  const uint8_t *upper, *lower;
  float upper_weight, lower_weight;
} row_blend;

AL_INLINE vf32 resample_vector(pick_table table, row_blend rows, bool blended, ptrdiff_t vector) {
  const picked_taps *taps = &table.taps[vector];
  const int32_t *windows = table.windows + vector * QUADS;
  vf32 left, right;
  f32_pick_pairs(rows.upper, windows, taps->picks, &left, &right);
  if (blended) {
    vf32 lower_left, lower_right;
    f32_pick_pairs(rows.lower, windows, taps->picks, &lower_left, &lower_right);
    left = blend(left, f32_splat(rows.upper_weight), lower_left, f32_splat(rows.lower_weight));
    right = blend(right, f32_splat(rows.upper_weight), lower_right, f32_splat(rows.lower_weight));
  }
  return blend(left, f32_load(taps->weights[0]), right, f32_load(taps->weights[1]));
}

AL_INLINE void resample_to_floats(pick_table table, row_blend rows, bool blended, float *target) {
  if (!blended && table.quad_outputs == 4) {
    for (ptrdiff_t v = 0; v < table.vectors; v++)
      f32_store(target + v * F32_LANES, resample_vector(table, rows, blended, v));
    return;
  }
  for (ptrdiff_t v = 0; v < table.vectors; v++, target += QUADS * table.quad_outputs) {
    f32_scatter_quads(target, table.quad_outputs, resample_vector(table, rows, blended, v));
  }
}

AL_INLINE void shrink_tile(pick_table table, row_blend rows, uint8_t *target, ptrdiff_t x,
                           ptrdiff_t count) {
  vf32 sums[TILE_VECTORS];
  for (int v = 0; v < TILE_VECTORS; v++) {
    sums[v] = f32_add(resample_vector(table, rows, true, x / F32_LANES + v), f32_splat(0.5f));
  }
  store_f32_tile(target, AL_UINT8, x, count, sums);
}

static void shrink_bilinear(const al_task *task) {
  const pick_table table = table_of(task->state);
  const al_resize_axis vertical = al_vertical(task->step);
  const ptrdiff_t length = al_row_length(&task->step->outputs[0]);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const float *weights = vertical.weights + 2 * (ptrdiff_t)y;
    // A row of weight 0 is not worth fetching from memory.
    const row_blend rows = {bilinear_source(task, vertical.first[y] + (weights[0] == 0)),
                            bilinear_source(task, vertical.first[y] + (weights[1] != 0)),
                            weights[0], weights[1]};
    uint8_t *target = al_row(&task->outputs[0], y);
    if (table.quad_outputs == 4) {
      FOR_EACH_TILE(length, F32_TILE, shrink_tile(table, rows, target, x, count));
    } else {
      resample_to_floats(table, rows, true, task->scratch);
      store_row_f32(task->scratch, target, AL_UINT8, length);
    }
  }
}

static void grow_bilinear(const al_task *task) {
  const bilinear_state *state = task->state;
  const al_resize_axis vertical = al_vertical(task->step);
  const ptrdiff_t length = al_row_length(&task->step->outputs[0]);
  float *const kept[] = {task->scratch, at(task->scratch, state->resampled_pitch)};
  int32_t next = INT32_MIN;  // the first input row that is not resampled yet
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const int32_t first = vertical.first[y];
    for (next = (int32_t)larger(next, first); next < first + 2; next++) {
      resample_to_floats(table_of(state), (row_blend){.upper = bilinear_source(task, next)}, false,
                         kept[next & 1]);
    }
    const void *rows[] = {kept[first & 1], kept[~first & 1]};
    const float weights[] = {vertical.weights[2 * y], vertical.weights[2 * y + 1]};
    void *target = al_row(&task->outputs[0], y);
    sum_rows_f32((float_sum){2, rows, weights}, ROUNDED_PRODUCTS, AL_FLOAT32, target, AL_UINT8,
                 length);
  }
}

static void run_bilinear(const al_task *task) {
  (al_resizes_vertically_first(task->step) ? shrink_bilinear : grow_bilinear)(task);
}
