// Erosion, the median and dilation of 3x3 uint8 pixels, in one pass with no scratch.
//
// Two output rows are made together, since their windows share two of four input rows. Each of
// those is read at three offsets and sorted. A window's median is then that of its highest low, its
// middle middle and its lowest high. The first and last pixel of a row go through the same
// comparisons one element at a time.
#pragma once

#include "cpu/kernels/rank_median.h"

enum { LOWEST_OF_9 = 0, MEDIAN_OF_9 = 4, HIGHEST_OF_9 = 8 };

// Rows 1 and 2 are combined first, so that the compiler does it once for both results.
AL_INLINE void rank_two_windows(vu8 rows[4][3], int index, vu8 results[2]) {
  for (int k = 0; k < 4; k++) sort_few(rows[k], 3, AL_UINT8);
  for (int i = 0; i < 2; i++) {
    const vu8 *own = rows[3 * i];
    vu8 middles[] = {rows[1][1], rows[2][1], own[1]};
    sort_few(middles, 3, AL_UINT8);
    vu8 three[] = {u8_higher(u8_higher(rows[1][0], rows[2][0]), own[0]), middles[1],
                   u8_lower(u8_lower(rows[1][2], rows[2][2]), own[2])};
    sort_few(three, 3, AL_UINT8);
    results[i] = index == MEDIAN_OF_9   ? three[1]
                 : index == LOWEST_OF_9 ? u8_lower(u8_lower(rows[1][0], rows[2][0]), own[0])
                                        : u8_higher(u8_higher(rows[1][2], rows[2][2]), own[2]);
  }
}

// Of a single last row, the two targets are the same, so the first is written last.
typedef struct {
  const uint8_t *sources[4];
  uint8_t *targets[2];
  ptrdiff_t channels;
} row_pair;

AL_INLINE void rank_inner_vector(row_pair pair, int index, ptrdiff_t x) {
  vu8 rows[4][3], results[2];
  for (int k = 0; k < 4; k++) {
    for (int j = 0; j < 3; j++) rows[k][j] = u8_load(pair.sources[k] + x + j * pair.channels);
  }
  rank_two_windows(rows, index, results);
  for (int i = 1; i >= 0; i--) u8_store(pair.targets[i] + x + pair.channels, results[i]);
}

static void rank_end_pixel(const al_task *task, const row_pair *pair, int32_t x) {
  const al_rank *rank = &task->step->rank;
  const rectangle_state *state = task->state;
  for (ptrdiff_t c = 0; c < pair->channels; c++) {
    vu8 rows[4][3], results[2];
    for (int j = 0; j < 3; j++) {
      const int32_t column =
          al_border_position(rank->border.mode, x + j - 1, al_width(&task->step->inputs[0]));
      for (int k = 0; k < 4; k++)
        rows[k][j] = u8_splat(column < 0 ? *state->constant_row
                                         : pair->sources[k][column * pair->channels + c]);
    }
    rank_two_windows(rows, rank->index, results);
    for (int i = 1; i >= 0; i--) memcpy(pair->targets[i] + x * pair->channels + c, &results[i], 1);
  }
}

AL_INLINE void rank_row_pairs(const al_task *task, int index) {
  const rectangle_state *state = task->state;
  const al_operand *input = &task->step->inputs[0];
  const ptrdiff_t inner = al_row_length(input) - 2 * al_channels(input);
  for (int32_t y = task->rows.begin; y < task->rows.end; y += 2) {
    const int32_t second = y + 1 < task->rows.end ? y + 1 : y;
    row_pair pair = {.targets = {al_row(&task->outputs[0], y), al_row(&task->outputs[0], second)},
                     .channels = al_channels(input)};
    for (int k = 0; k < 4; k++)
      pair.sources[k] = input_row(task, state->rows.border.mode, k < 3 ? y + k - 1 : second + 1,
                                  state->constant_row);
    const ptrdiff_t skew = (ptrdiff_t)((uintptr_t)(pair.targets[0] + pair.channels) % U8_LANES);
    rank_inner_vector(pair, index, 0);
    for (ptrdiff_t next = U8_LANES - skew; next < inner; next += U8_LANES)
      rank_inner_vector(pair, index, smaller(next, inner - U8_LANES));
    rank_end_pixel(task, &pair, 0);
    rank_end_pixel(task, &pair, al_width(input) - 1);
  }
}

static void run_3x3(const al_task *task) {
  const int32_t index = task->step->rank.index;
  index == LOWEST_OF_9   ? rank_row_pairs(task, LOWEST_OF_9)
  : index == MEDIAN_OF_9 ? rank_row_pairs(task, MEDIAN_OF_9)
                         : rank_row_pairs(task, HIGHEST_OF_9);
}

static bool is_3x3_u8(const al_step *step) {
  const al_rank *rank = &step->rank;
  const al_operand *input = &step->inputs[0];
  return al_is_u8(step) && rank->height == 3 && rank->width == 3 && is_rectangle(step) &&
         rank->index % MEDIAN_OF_9 == 0 &&
         al_row_length(input) - 2 * al_channels(input) >= U8_LANES;
}

static al_kernel_needs no_row_needs(const al_step *step) { return rectangle_needs(step, 0); }
