// Erosion and dilation of 3x3 or 5x5 uint8 pixels, and the 3x3 median, in walks (column_walk.h).
//
// Each row is reduced along itself once. Two output rows are made together, since their windows
// share all rows but one each. For the median a row's three values are sorted; a window's median is
// then that of its highest low, its middle middle and its lowest high.
#pragma once

#include "primitives/image/rank/kernels/median.h"
#include "primitives/loops/column_walk.h"

AL_INLINE vu8 extreme_along(walk down, int32_t row, int radius, bool highest) {
  vu8 best = load_tap(down, row, 0);
  for (int k = 1; k <= radius; k++)
    best = u8_extreme(best, u8_extreme(load_tap(down, row, -k), load_tap(down, row, k), highest),
                      highest);
  return best;
}

// `rows` has the extremes of the rows above the pair's last two.
AL_INLINE void extreme_pair(walk down, int radius, bool highest, int32_t y, vu8 *rows) {
  const int kept = 2 * radius;
  for (int k = 0; k < 2; k++) rows[kept + k] = extreme_along(down, y + kept + k, radius, highest);
  vu8 shared = rows[1];
  for (int k = 2; k <= kept; k++) shared = u8_extreme(shared, rows[k], highest);
  store_pair(down, y, u8_extreme(shared, rows[0], highest),
             u8_extreme(shared, rows[kept + 1], highest));
  for (int k = 0; k < kept; k++) rows[k] = rows[k + 2];
}

AL_INLINE void walk_extreme(walk down, int radius, bool highest) {
  vu8 rows[2 * MAX_RADIUS + 2];
#pragma GCC unroll 4
  for (int k = 0; k < 2 * radius; k++) rows[k] = extreme_along(down, k, radius, highest);
  FOR_WALKED_PAIRS(down, extreme_pair(down, radius, highest, y, rows))
}

typedef struct {
  vu8 low, middle, high;
} sorted_three;

AL_INLINE sorted_three sort_three(vu8 a, vu8 b, vu8 c) {
  vu8 values[] = {a, b, c};
  sort_few(values, 3, AL_UINT8);
  return (sorted_three){values[0], values[1], values[2]};
}

AL_INLINE sorted_three sort_along(walk down, int32_t row) {
  return sort_three(load_tap(down, row, -1), load_tap(down, row, 0), load_tap(down, row, 1));
}

// `a` and `b` are combined first, so that the compiler does it once for both windows.
AL_INLINE vu8 median_of_rows(sorted_three a, sorted_three b, sorted_three own) {
  return sort_three(u8_higher(u8_higher(a.low, b.low), own.low),
                    u8_lower(u8_lower(a.high, b.high), own.high),
                    sort_three(a.middle, b.middle, own.middle).middle)
      .middle;
}

AL_INLINE void median_pair(walk down, int32_t y, sorted_three *above) {
  const sorted_three third = sort_along(down, y + 2), fourth = sort_along(down, y + 3);
  store_pair(down, y, median_of_rows(above[1], third, above[0]),
             median_of_rows(above[1], third, fourth));
  above[0] = third, above[1] = fourth;
}

AL_INLINE void walk_median(walk down) {
  sorted_three above[] = {sort_along(down, 0), sort_along(down, 1)};
  FOR_WALKED_PAIRS(down, median_pair(down, y, above))
}

static bool can_walk_rank(const al_step *step) {
  return can_walk(step, step->rank.height, step->rank.width) && is_rectangle(step);
}

static bool is_small_extreme(const al_step *step) {
  return can_walk_rank(step) && is_extreme(step);
}

static bool is_median_3x3_u8(const al_step *step) {
  return can_walk_rank(step) && step->rank.width == 3 && step->rank.index == 4;
}

static al_kernel_needs small_needs(const al_step *step) {
  return walk_needs(step, &step->rank.border);
}

static void prepare_small(const al_step *step, void *state) {
  prepare_walk(step, &step->rank.border, step->rank.width / 2, state);
}

AL_INLINE void extreme_walks(const al_task *task, int radius, bool highest) {
  FOR_EACH_WALK(task, radius, walk_extreme(down, radius, highest));
}

static void run_small_extreme(const al_task *task) {
  const al_rank *rank = &task->step->rank;
  if (rank->width == 3) {
    rank->index ? extreme_walks(task, 1, true) : extreme_walks(task, 1, false);
  } else {
    rank->index ? extreme_walks(task, 2, true) : extreme_walks(task, 2, false);
  }
}

static void run_median_3x3(const al_task *task) { FOR_EACH_WALK(task, 1, walk_median(down)); }
