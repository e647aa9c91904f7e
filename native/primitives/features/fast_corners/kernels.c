// FAST's score for a vector of pixels at once, from minima and maxima alone.
//
// Every arc holds one of the top and bottom pixels and one of the left and right, which rules out
// most vectors after five loads. For the rest, the darkest pixel of each run of 2, 4 and then 8 is
// found from the shorter runs, and each run of 8 serves the two arcs that hold it.
#include "primitives/features/fast_corners/circle.h"
#include "primitives/kernel.h"
#include "primitives/loops/tiles.h"
#include "simd/statistics.h"

enum { SIDE = 2 * AL_FAST_RADIUS + 1, RUNS = AL_CIRCLE / 2 };

AL_INLINE vu8 least(vu8 a, vu8 b, bool bright) { return bright ? u8_lower(a, b) : u8_higher(a, b); }
AL_INLINE vu8 most(vu8 a, vu8 b, bool bright) { return least(a, b, !bright); }

// The level that the best arc reaches with all its pixels.
AL_INLINE vu8 best_arc(const vu8 *circle, bool bright) {
  vu8 twos[RUNS], fours[RUNS], best = u8_splat(bright ? 0 : UINT8_MAX);
  for (int k = 0; k < RUNS; k++)
    twos[k] = least(circle[2 * k + 1], circle[(2 * k + 2) % AL_CIRCLE], bright);
  for (int k = 0; k < RUNS; k++) fours[k] = least(twos[k], twos[(k + 1) % RUNS], bright);
  for (int k = 0; k < RUNS; k++) {
    const vu8 eight = least(fours[k], fours[(k + 2) % RUNS], bright);
    const vu8 end = most(circle[2 * k], circle[(2 * k + AL_FAST_ARC) % AL_CIRCLE], bright);
    best = most(best, least(eight, end, bright), bright);
  }
  return best;
}

AL_INLINE vu8 best_possible(const vu8 *circle, bool bright) {
  return least(most(circle[0], circle[8], bright), most(circle[4], circle[12], bright), bright);
}

AL_INLINE vu8 margin(vu8 centre, vu8 bright, vu8 dark) {
  return u8_higher(u8_subtract_saturate(bright, centre), u8_subtract_saturate(centre, dark));
}

AL_INLINE vu8 load(const uint8_t *p, ptrdiff_t count) {
  tile_stage stage;
  return u8_load(readable(p, count, U8_LANES, 1, &stage));
}

AL_INLINE void score(const uint8_t *const *rows, ptrdiff_t x, ptrdiff_t count, vu8 threshold,
                     uint8_t *target) {
  const vu8 centre = load(rows[AL_FAST_RADIUS] + x + AL_FAST_RADIUS, count);
  vu8 circle[AL_CIRCLE], scores = u8_splat(0);
  for (int k = 0; k < AL_CIRCLE; k += 4)
    circle[k] = load(rows[al_circle[k][1]] + x + al_circle[k][0], count);
  const vu8 bound = margin(centre, best_possible(circle, true), best_possible(circle, false));
  if (u8_any(u8_subtract_saturate(bound, threshold))) {
    for (int k = 0; k < AL_CIRCLE; k++) {
      if (k % 4) circle[k] = load(rows[al_circle[k][1]] + x + al_circle[k][0], count);
    }
    const vu8 widest = margin(centre, best_arc(circle, true), best_arc(circle, false));
    scores = u8_where_greater(widest, threshold, u8_subtract_saturate(widest, u8_splat(1)));
  }
  store_u8_tile(target + x, count, &scores, 1);
}

static void run(const al_task *task) {
  const vu8 threshold = u8_splat(task->step->fast_corners.threshold);
  const ptrdiff_t width = al_width(&task->step->outputs[0]);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const uint8_t *rows[SIDE];
    for (int k = 0; k < SIDE; k++) rows[k] = al_row(&task->inputs[0], y + k);
    uint8_t *target = al_row(&task->outputs[0], y);
    FOR_EACH_OVERLAPPING_TILE(width, U8_LANES, score(rows, x, count, threshold, target));
  }
}

const al_kernel AL_KERNELS(fast_corners)[] = {
    AL_KERNEL("fast_corners_u8", al_is_any_step, NULL, NULL, run),
    {0},
};
