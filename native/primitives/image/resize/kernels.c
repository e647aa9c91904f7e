// Resize by tables of taps. The usual uint8 tables have kernels of their own, in kernels/. Those
// here take whatever the tables hold.
//
// There are two passes, in float32 through rows in scratch. The vertical one is a weighted sum of
// rows and is cheap. The horizontal one gathers (horizontal.h), so it runs where rows are fewer:
// - Shrinking: sum the input rows of an output row, then resample that one row.
// - Growing: resample each input row once, keep the last few, and sum them for each output row.
#include "primitives/image/resize/axes.h"
#include "primitives/image/resize/kernels/bilinear.h"
#include "primitives/image/resize/kernels/blocks.h"
#include "primitives/image/resize/kernels/halve.h"
#include "primitives/image/resize/kernels/horizontal.h"
#include "primitives/image/resize/kernels/nearest.h"
#include "primitives/loops/borders.h"
#include "primitives/loops/weighted_rows.h"

typedef struct {
  along_shape along;
  al_range left, right;  // the columns outside the image that taps reach
  uint64_t resampled_pitch;
  // Byte offsets in the state, then in scratch.
  uint64_t offsets, weights, constant_row, state_bytes;
  uint64_t tap_rows, tap_weights, source, resampled, scratch_bytes;
} resize_state;

static resize_state lay_out(const al_step *step) {
  const al_operand *input = &step->inputs[0];
  const al_resize_axis horizontal = al_horizontal(step);
  const int32_t reach = horizontal.first[al_width(&step->outputs[0]) - 1] + horizontal.taps;
  const along_shape along = along_shape_of(step);
  resize_state state = {.along = along,
                        .left = {(int32_t)smaller(horizontal.first[0], 0), 0},
                        .right = {al_width(input), (int32_t)larger(reach, al_width(input))}};
  const size_t outputs = (size_t)along.groups * along.group_outputs;
  const size_t pixel = along.channels * sizeof(float), slack = ALONG_SLACK * sizeof(float);
  const size_t taps = (size_t)step->resize.vertical.taps;

  size_t state_bytes = 0, scratch_bytes = 0;
  reserve(&state_bytes, sizeof state);
  state.offsets = reserve(&state_bytes, outputs * sizeof(int32_t));
  state.weights = reserve(&state_bytes, (size_t)along.groups * along.taps * sizeof(vf32));
  state.constant_row = reserve(&state_bytes, constant_row_bytes(input, &step->resize.border));

  const size_t kept_rows = al_resizes_vertically_first(step) ? 1 : taps;
  state.resampled_pitch = aligned((ptrdiff_t)(outputs * pixel + slack));
  state.tap_rows = reserve(&scratch_bytes, taps * AL_POINTER_BYTES);
  state.tap_weights = reserve(&scratch_bytes, taps * sizeof(float));
  reserve(&scratch_bytes, (size_t)-state.left.begin * pixel);
  state.source = reserve(&scratch_bytes, (size_t)state.right.end * pixel + slack);
  state.resampled = reserve(&scratch_bytes, kept_rows * state.resampled_pitch);
  state.state_bytes = state_bytes, state.scratch_bytes = scratch_bytes;
  return state;
}

static al_kernel_needs needs(const al_step *step) {
  const resize_state state = lay_out(step);
  return (al_kernel_needs){.state_bytes = state.state_bytes, .scratch_bytes = state.scratch_bytes};
}

static void prepare(const al_step *step, void *memory) {
  resize_state *state = memory;
  *state = lay_out(step);
  fill_along_table(step, &state->along, at(state, state->offsets), at(state, state->weights));
  write_constant_row(&step->inputs[0], &step->resize.border, at(state, state->constant_row));
}

static const void *source_row(const al_task *task, int32_t y) {
  const resize_state *state = task->state;
  return input_row(task, task->step->resize.border.mode, y, at(state, state->constant_row));
}

// Where input row `y`, which may be negative, is kept once it has been resampled.
static float *kept_row(const al_task *task, int32_t y) {
  const resize_state *state = task->state;
  const al_resize_axis vertical = al_vertical(task->step);
  const size_t slot = (size_t)((y - vertical.first[0]) % vertical.taps);
  return at(task->scratch, state->resampled + slot * state->resampled_pitch);
}

// The vertical taps of output row `y` that are not 0, over input rows or over kept ones.
static float_sum vertical_sum(const al_task *task, int32_t y, bool kept) {
  const resize_state *state = task->state;
  const al_resize_axis vertical = al_vertical(task->step);
  const void **rows = at(task->scratch, state->tap_rows);
  float *weights = at(task->scratch, state->tap_weights);
  int32_t count = 0;
  for (int32_t k = 0; k < vertical.taps; k++) {
    const float weight = vertical.weights[(ptrdiff_t)y * vertical.taps + k];
    const int32_t row = vertical.first[y] + k;
    if (weight == 0) continue;
    rows[count] = kept ? kept_row(task, row) : source_row(task, row);
    weights[count++] = weight;
  }
  return (float_sum){count, rows, weights};
}

// Sums input rows into scratch, adds the border's columns, and resamples the result into `target`.
AL_INLINE void sum_and_resample(const al_task *task, al_dtype dtype, float_sum sum, float *target) {
  const resize_state *state = task->state;
  const al_operand *input = &task->step->inputs[0];
  const al_border border = task->step->resize.border;
  float *source = at(task->scratch, state->source);
  float border_column = 0;
  for (int32_t k = 0; k < sum.count; k++) border_column += sum.weights[k] * border.value;
  sum_rows_f32(sum, ROUNDED_PRODUCTS, dtype, source, AL_FLOAT32, al_row_length(input));
  extend_row(source, input, border.mode, state->left, &border_column, sizeof(float));
  extend_row(source, input, border.mode, state->right, &border_column, sizeof(float));
  memset(source + (ptrdiff_t)state->right.end * al_channels(input), 0, ALONG_SLACK * sizeof(float));
  const along_table table = {state->along.channels, state->along.taps, state->along.groups,
                             at(state, state->offsets), at(state, state->weights)};
  resample_along(table, dtype, source, target);
}

AL_INLINE void shrink(const al_task *task, al_dtype dtype) {
  const resize_state *state = task->state;
  const ptrdiff_t length = al_row_length(&task->step->outputs[0]);
  float *resampled = at(task->scratch, state->resampled);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    sum_and_resample(task, dtype, vertical_sum(task, y, false), resampled);
    store_row_f32(resampled, al_row(&task->outputs[0], y), dtype, length);
  }
}

AL_INLINE void grow(const al_task *task, al_dtype dtype) {
  const al_resize_axis vertical = al_vertical(task->step);
  const ptrdiff_t length = al_row_length(&task->step->outputs[0]);
  int32_t next = INT32_MIN;  // the first input row that is not resampled yet
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const int32_t first = vertical.first[y];
    for (next = (int32_t)larger(next, first); next < first + vertical.taps; next++) {
      const void *rows[] = {source_row(task, next)};
      sum_and_resample(task, dtype, (float_sum){1, rows, (const float[]){1}}, kept_row(task, next));
    }
    sum_rows_f32(vertical_sum(task, y, true), ROUNDED_PRODUCTS, AL_FLOAT32,
                 al_row(&task->outputs[0], y), dtype, length);
  }
}

AL_INLINE void resize(const al_task *task, al_dtype dtype) {
  if (al_resizes_vertically_first(task->step)) {
    shrink(task, dtype);
  } else {
    grow(task, dtype);
  }
}

static void run_u8(const al_task *task) { resize(task, AL_UINT8); }
static void run_f32(const al_task *task) { resize(task, AL_FLOAT32); }

const al_kernel AL_KERNELS(resize)[] = {
    AL_KERNEL("resize_nearest", al_resize_picks, nearest_needs, prepare_nearest, run_nearest),
    AL_KERNEL("resize_halve_u8", halves_u8, NULL, NULL, run_halve),
    AL_KERNEL("resize_pyramid_u8", is_pyramid_u8, pyramid_needs, prepare_pyramid, run_pyramid),
    AL_KERNEL("resize_bilinear_u8", al_resizes_in_fixed_point, bilinear_needs, prepare_bilinear,
              run_bilinear),
    AL_KERNEL("resize_blocks_u8", averages_blocks, blocks_needs, prepare_nearest, run_blocks),
    AL_KERNEL("resize_u8", al_is_u8, needs, prepare, run_u8),
    AL_KERNEL("resize_f32", al_is_f32, needs, prepare, run_f32),
    {0},
};
