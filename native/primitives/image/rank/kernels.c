// The rank: erosion, dilation and the median.
//
// The lowest or highest value of a rectangle takes a pass down its columns and one along them.
// Under any other mask it takes one pass over a ring of the window's rows. Any other rank of uint8
// is found bit by bit, by counting the values that reach a bound; where the count would not fit a
// byte, a histogram slides along the row instead.
#include "primitives/image/rank/kernels/small.h"
#include "primitives/image/rank/mask.h"

// The lowest or highest of `count` rows, element by element.
typedef struct {
  int32_t count;
  const void *const *rows;
} row_set;

AL_INLINE void extreme_tile(row_set set, bool highest, al_dtype dtype, uint8_t *target, ptrdiff_t x,
                            ptrdiff_t count) {
  vu8 best[TILE_VECTORS];
  tile_stage stage;
  const uint8_t *p = readable((const uint8_t *)set.rows[0] + x, count, U8_TILE, 1, &stage);
  for (int v = 0; v < TILE_VECTORS; v++) best[v] = load_ordered(p + v * U8_LANES, dtype);
  for (int32_t k = 1; k < set.count; k++) {
    p = readable((const uint8_t *)set.rows[k] + x, count, U8_TILE, 1, &stage);
    for (int v = 0; v < TILE_VECTORS; v++) {
      const vu8 value = load_ordered(p + v * U8_LANES, dtype);
      best[v] = highest ? higher(best[v], value, dtype) : lower(best[v], value, dtype);
    }
  }
  store_u8_tile(target + x, count, best, TILE_VECTORS);
}

AL_INLINE void extreme_tiles(row_set set, bool highest, al_dtype dtype, void *target,
                             ptrdiff_t bytes) {
  FOR_EACH_OVERLAPPING_TILE(bytes, U8_TILE, extreme_tile(set, highest, dtype, target, x, count));
}

static void extreme_of_rows(const al_step *step, row_set set, void *target) {
  const ptrdiff_t length = al_row_length(&step->inputs[0]);
  if (al_is_u8(step)) {
    step->rank.index ? extreme_tiles(set, true, AL_UINT8, target, length)
                     : extreme_tiles(set, false, AL_UINT8, target, length);
  } else {
    step->rank.index ? extreme_tiles(set, true, AL_FLOAT32, target, 4 * length)
                     : extreme_tiles(set, false, AL_FLOAT32, target, 4 * length);
  }
}

static void run_rectangle(const al_task *task) {
  const rectangle_state *state = task->state;
  const window_rows *window = &state->rows;
  const ptrdiff_t pixel = al_channels(&task->step->inputs[0]) * window->size;
  uint8_t *columns = scratch_row(task, window, 0);
  const void *rows[AL_MAX_WINDOW], *shifted[AL_MAX_WINDOW];
  for (int32_t k = 0; k < window->width; k++)
    shifted[k] = columns + (k - window->width / 2) * pixel;
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    point_at_window(task, y, window->height, rows);
    extreme_of_rows(task->step, (row_set){window->height, rows}, columns);
    window->size == 1 ? extend_both_ends(task, window, columns, state->constant_row, 1)
                      : extend_both_ends(task, window, columns, state->constant_row, 4);
    extreme_of_rows(task->step, (row_set){window->width, shifted}, al_row(&task->outputs[0], y));
  }
}

static void run_masked(const al_task *task) {
  const ring_state *state = task->state;
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const row_set taps = {state->count, advance_ring(task, y)};
    extreme_of_rows(task->step, taps, al_row(&task->outputs[0], y));
  }
}

// The value at `index` is the highest that more than `count - 1 - index` values reach.
AL_INLINE void count_tile(row_set taps, int32_t index, uint8_t *target, ptrdiff_t x,
                          ptrdiff_t count) {
  const vu8 above = u8_splat((uint8_t)(taps.count - 1 - index));
  vu8 found[TILE_VECTORS] = {0};
  for (int bit = 128; bit; bit /= 2) {
    vu8 bounds[TILE_VECTORS], reached[TILE_VECTORS] = {0};
    for (int v = 0; v < TILE_VECTORS; v++)
      bounds[v] = u8_add_saturate(found[v], u8_splat((uint8_t)bit));
    for (int32_t k = 0; k < taps.count; k++) {
      const uint8_t *p = (const uint8_t *)taps.rows[k] + x;
      for (int v = 0; v < TILE_VECTORS; v++)
        reached[v] = u8_count_at_least(reached[v], u8_load(p + v * U8_LANES), bounds[v]);
    }
    for (int v = 0; v < TILE_VECTORS; v++)
      found[v] = u8_higher(found[v], u8_where_greater(reached[v], above, bounds[v]));
  }
  store_u8_tile(target + x, count, found, TILE_VECTORS);
}

static void run_counting(const al_task *task) {
  const ring_state *state = task->state;
  const ptrdiff_t length = al_row_length(&task->step->inputs[0]);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const row_set taps = {state->count, advance_ring(task, y)};
    uint8_t *target = al_row(&task->outputs[0], y);
    FOR_EACH_OVERLAPPING_TILE(length, U8_TILE,
                              count_tile(taps, task->step->rank.index, target, x, count));
  }
}

// One channel of one row, by Huang's method. `left` points at the window's left column.
static void slide_histogram(const al_step *step, const void *const *left, ptrdiff_t channel,
                            uint8_t *target) {
  const al_rank rank = step->rank;
  const ptrdiff_t channels = al_channels(&step->inputs[0]), span = rank.width * channels,
                  length = al_row_length(&step->inputs[0]);
  int32_t counts[256] = {0}, value = 0, below = 0;
  for (ptrdiff_t x = channel - span + channels; x < length; x += channels) {
    for (int32_t k = 0; k < rank.height; k++) {
      const uint8_t *row = left[k], entering = row[x + span - channels];
      counts[entering]++;
      below += entering < value;
      if (x < channels) continue;
      counts[row[x - channels]]--;
      below -= row[x - channels] < value;
    }
    if (x < 0) continue;
    while (below > rank.index) below -= counts[--value];
    while (below + counts[value] <= rank.index) below += counts[value++];
    target[x] = (uint8_t)value;
  }
}

static void run_histogram(const al_task *task) {
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const void *const *left = advance_ring(task, y);
    for (int32_t c = 0; c < al_channels(&task->step->inputs[0]); c++)
      slide_histogram(task->step, left, c, al_row(&task->outputs[0], y));
  }
}

static bool is_extreme_of_rectangle(const al_step *step) {
  return is_extreme(step) && is_rectangle(step);
}
static bool can_count(const al_step *step) {
  return al_is_u8(step) && al_mask_count(step) <= UINT8_MAX;
}
static bool is_u8_rectangle(const al_step *step) { return al_is_u8(step) && is_rectangle(step); }

static al_kernel_needs one_row_needs(const al_step *step) { return rectangle_needs(step, 1); }
static al_kernel_needs mask_needs(const al_step *step) { return ring_needs(step, rank_rows(step)); }

static void prepare_mask(const al_step *step, void *state) {
  start_ring(step, rank_rows(step), state);
  for (int32_t k = 0; k < step->rank.height * step->rank.width; k++) {
    if (al_mask(step)[k]) add_ring_tap(step, state, k);
  }
}

static void prepare_left_column(const al_step *step, void *state) {
  start_ring(step, rank_rows(step), state);
  for (int32_t k = 0; k < step->rank.height; k++) add_ring_tap(step, state, k * step->rank.width);
}

const al_kernel AL_KERNELS(rank)[] = {
    AL_KERNEL("extreme_small_u8", is_small_extreme, small_needs, prepare_small, run_small_extreme),
    AL_KERNEL("median_3x3_u8", is_median_3x3_u8, small_needs, prepare_small, run_median_3x3),
    AL_KERNEL("extreme_rectangle", is_extreme_of_rectangle, one_row_needs, prepare_rectangle,
              run_rectangle),
    AL_KERNEL("extreme_masked", is_extreme, mask_needs, prepare_mask, run_masked),
    AL_KERNEL("median_sorting", is_small_median, median_needs, prepare_rectangle, run_median),
    AL_KERNEL("rank_counting_u8", can_count, mask_needs, prepare_mask, run_counting),
    AL_KERNEL("rank_histogram_u8", is_u8_rectangle, mask_needs, prepare_left_column, run_histogram),
    {0},
};
