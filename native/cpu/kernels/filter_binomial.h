// A 3x3 or 5x5 filter on a uint8 image whose vertical taps are binomial, as a Sobel's are and a
// Gaussian's by default. It takes one pass and no scratch.
//
// The taps 1 2 1 are 1 1 applied twice, and -1 0 1 is 1 1 and then -1 1. So a vector walks down a
// few rows, sums each along the row, and passes that through a chain of stages, each of which adds
// what it was given for the row above. The columns that reach the border do so one at a time.
#pragma once

#include <math.h>

#include "cpu/kernels/borders.h"
#include "cpu/kernels/filter_taps.h"

// A longer walk primes the stages less often, but keeps more rows in flight.
enum { WALK_ROWS = 8, MAX_STAGES = 4, MAX_PAIRS = 3 };

// The horizontal taps of a column. Those on a constant border add to `constant` instead.
typedef struct {
  int32_t offsets[2 * MAX_PAIRS];  // in elements
  int8_t weights[2 * MAX_PAIRS];
  int32_t constant;
} column_taps;

typedef struct {
  int32_t pairs;
  column_taps inner, edges[MAX_STAGES];
  alignas(AL_ALIGNMENT) uint8_t constant_row[];
} binomial_state;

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

static bool is_binomial_u8(const al_step *step) {
  const al_filter *filter = &step->filter;
  const al_operand *input = &step->inputs[0];
  const int32_t size = filter->vertical.count;
  if (input->dtype != AL_UINT8 || (size != 3 && size != 5) || filter->horizontal.count != size)
    return false;
  for (int32_t k = 0; k < size; k++) {
    if (fabsf(filter->horizontal.weights[k]) > MAX_BYTE_WEIGHT) return false;
  }
  const axis_taps vertical = without_zeros(&filter->vertical),
                  horizontal = without_zeros(&filter->horizontal);
  return al_row_length(input) - (size - 1) * al_channels(input) >= U8_LANES &&
         is_binomial(&filter->vertical) && fits_16_bits(&vertical, &horizontal, filter->shift);
}

static al_kernel_needs binomial_needs(const al_step *step) {
  return (al_kernel_needs){.state_bytes =
                               sizeof(binomial_state) +
                               constant_row_bytes(&step->inputs[0], &step->filter.border)};
}

// The columns that reach the border are numbered from the left.
AL_INLINE int32_t edge_column(const al_step *step, int32_t stages, int32_t edge) {
  return edge < stages / 2 ? edge : al_width(&step->inputs[0]) - stages + edge;
}

static column_taps taps_of_column(const al_step *step, const axis_taps *taps, int32_t x) {
  const al_operand *input = &step->inputs[0];
  const al_border border = step->filter.border;
  column_taps placed = {0};
  for (int32_t k = 0; k < taps->count; k++) {
    const int32_t column = al_border_position(border.mode, x + taps->offsets[k], al_width(input));
    if (column < 0) {
      placed.constant += (int32_t)(taps->weights[k] * border.value);
    } else {
      placed.offsets[k] = (column - x) * al_channels(input);
      placed.weights[k] = (int8_t)taps->weights[k];
    }
  }
  return placed;
}

static void prepare_binomial(const al_step *step, void *memory) {
  const axis_taps taps = without_zeros(&step->filter.horizontal);
  const int32_t stages = step->filter.vertical.count - 1;
  binomial_state *state = memory;
  *state = (binomial_state){.pairs = (taps.count + 1) / 2,
                            .inner = taps_of_column(step, &taps, stages / 2)};
  for (int32_t edge = 0; edge < stages; edge++)
    state->edges[edge] = taps_of_column(step, &taps, edge_column(step, stages, edge));
  write_constant_row(&step->inputs[0], &step->filter.border, state->constant_row);
}

typedef struct {
  const uint8_t *const *sources;  // `rows + stages` of them
  void *const *targets;
  int32_t rows, stages, pairs;
  int32_t sign, shift;  // the sign is that of the last stage's first tap
  al_dtype to;
} walk;

AL_INLINE vsums add_row(walk down, const column_taps *taps, const uint8_t *centre, vsums *above) {
  vsums sum = sums_splat(0);
  for (int k = 0; k < 2 * down.pairs; k += 2) {
    sum = sums_add_products(sum, u8_load(centre + taps->offsets[k]),
                            u8_load(centre + taps->offsets[k + 1]), taps->weights + k);
  }
  for (int s = 0; s < down.stages; s++) {
    const vi16 sign = i16_splat(s == down.stages - 1 ? (int16_t)down.sign : 1);
    const vsums given = sum;
    sum = (vsums){i16_multiply_add(sum.low, above[s].low, sign),
                  i16_multiply_add(sum.high, above[s].high, sign)};
    above[s] = given;
  }
  return sum;
}

AL_INLINE void walk_vector(walk down, const column_taps *taps, ptrdiff_t x) {
  const vi16 half = i16_splat((int16_t)(1 << down.shift >> 1));
  vsums above[MAX_STAGES];
  for (int s = 0; s < down.stages; s++) above[s] = sums_splat(0);
  for (int s = 0; s < down.stages; s++) add_row(down, taps, down.sources[s] + x, above);
#pragma GCC unroll 8
  for (int32_t y = 0; y < down.rows; y++) {
    vsums sum = add_row(down, taps, down.sources[y + down.stages] + x, above);
    if (down.shift) {
      sum = (vsums){i16_shift_right_unsigned(i16_add(sum.low, half), down.shift),
                    i16_shift_right_unsigned(i16_add(sum.high, half), down.shift)};
    }
    if (down.to == AL_UINT8) {
      u8_store((uint8_t *)down.targets[y] + x, u8_from_sums(sum));
    } else {
      int16_t *target = (int16_t *)down.targets[y] + x;
      vi16 halves[2];
      i16_from_sums(sum, halves);
      for (int v = 0; v < 2; v++) i16_store(target + v * I16_LANES, halves[v]);
    }
  }
}

AL_INLINE void walk_element(walk down, column_taps taps, ptrdiff_t x) {
  int32_t above[MAX_STAGES] = {0};
#pragma GCC unroll 1
  for (int32_t y = -down.stages; y < down.rows; y++) {
    int32_t sum = taps.constant;
    for (int k = 0; k < 2 * down.pairs; k++)
      sum += taps.weights[k] * down.sources[y + down.stages][x + taps.offsets[k]];
    for (int s = 0; s < down.stages; s++) {
      const int32_t given = sum;
      sum += above[s] * (s == down.stages - 1 ? down.sign : 1);
      above[s] = given;
    }
    if (y < 0) continue;
    sum = (sum + (1 << down.shift >> 1)) >> down.shift;
    if (down.to == AL_UINT8) {
      ((uint8_t *)down.targets[y])[x] = (uint8_t)larger(0, smaller(sum, UINT8_MAX));
    } else {
      ((int16_t *)down.targets[y])[x] = (int16_t)sum;
    }
  }
}

AL_INLINE void walk_row(const al_task *task, walk down) {
  const binomial_state *state = task->state;
  const ptrdiff_t channels = al_channels(&task->step->inputs[0]),
                  margin = down.stages / 2 * channels;
  const ptrdiff_t length = al_row_length(&task->step->inputs[0]) - 2 * margin;
  const ptrdiff_t skew = (misalignment(down.targets[0], down.to) + margin) % U8_LANES;
  const column_taps inner = state->inner;
  FOR_EACH_ALIGNED_TILE(length, U8_LANES, skew, (void)count; walk_vector(down, &inner, margin + x));
  for (int32_t edge = 0; edge < down.stages; edge++) {
    const ptrdiff_t x = edge_column(task->step, down.stages, edge) * channels;
    for (ptrdiff_t c = 0; c < channels; c++) walk_element(down, state->edges[edge], x + c);
  }
}

AL_INLINE void filter_binomial(const al_task *task, int32_t stages, int32_t pairs) {
  const binomial_state *state = task->state;
  const al_filter *filter = &task->step->filter;
  const uint8_t *sources[WALK_ROWS + MAX_STAGES];
  void *targets[WALK_ROWS];
  for (int32_t y = task->rows.begin; y < task->rows.end; y += WALK_ROWS) {
    const int32_t rows = (int32_t)smaller(WALK_ROWS, task->rows.end - y);
    for (int32_t i = 0; i < rows + stages; i++)
      sources[i] = input_row(task, filter->border.mode, y + i - stages / 2, state->constant_row);
    for (int32_t i = 0; i < rows; i++) targets[i] = al_row(&task->outputs[0], y + i);
    walk_row(task,
             (walk){sources, targets, rows, stages, pairs, (int32_t)filter->vertical.weights[0],
                    filter->shift, task->step->outputs[0].dtype});
  }
}

static void run_binomial(const al_task *task) {
  const int32_t pairs = ((const binomial_state *)task->state)->pairs;
  if (task->step->filter.vertical.count == 3) {
    pairs < 2 ? filter_binomial(task, 2, 1) : filter_binomial(task, 2, 2);
  } else {
    pairs < 3 ? filter_binomial(task, 4, 2) : filter_binomial(task, 4, 3);
  }
}
