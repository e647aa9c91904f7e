// How a 3x3 or 5x5 window of bytes is computed in one pass, with no scratch.
//
// A vector walks down a few rows. It reads each at the window's offsets and combines those, and
// keeps in registers what the rows below need of it. Then it moves right and walks down again. The
// first and last vector of a row shuffle the border into their taps, so no column is left over.
#pragma once

#include "primitives/border.h"
#include "primitives/loops/borders.h"
#include "simd/pixels.h"

// A longer walk spends less on the rows above it, but keeps more rows in flight.
enum { WALK_ROWS = 8, MAX_RADIUS = 2 };

// More bytes than these are unlikely to be in any cache.
enum { CACHED_BYTES = 12000000 };

typedef struct {
  end_picks ends[2 * MAX_RADIUS + 1];  // for each tap along the row
  al_border_mode mode;
  alignas(AL_ALIGNMENT) uint8_t constant_row[];
} walk_state;

static bool can_walk(const al_step *step, int32_t height, int32_t width) {
  const al_operand *input = &step->inputs[0];
  const ptrdiff_t channels = al_channels(input), radius = width / 2;
  return input->dtype == AL_UINT8 && height == width && radius >= 1 && radius <= MAX_RADIUS &&
         (radius + 1) * channels <= END_BYTES &&
         al_row_length(input) >= U8_LANES + 2 * radius * channels;
}

static al_kernel_needs walk_needs(const al_step *step, const al_border *border) {
  return (al_kernel_needs){
      .state_bytes = sizeof(walk_state) + constant_row_bytes(&step->inputs[0], border),
      .pairs_rows = true};
}

static void prepare_walk(const al_step *step, const al_border *border, int32_t radius,
                         walk_state *state) {
  const al_operand *input = &step->inputs[0];
  const ptrdiff_t channels = al_channels(input);
  state->mode = border->mode;
  for (int32_t tap = -radius; tap <= radius; tap++) {
    end_picks *end = &state->ends[MAX_RADIUS + tap];
    const ptrdiff_t first = tap <= 0 ? 0 : al_row_length(input) - END_BYTES;
    for (ptrdiff_t i = 0; i < END_BYTES; i++) {
      const ptrdiff_t x = (first + i) / channels, c = (first + i) % channels;
      const ptrdiff_t column = al_border_position(border->mode, (int32_t)x + tap, al_width(input));
      end->picks[i] = (uint8_t)(column < 0 ? NO_PICK : column * channels + c - first);
      end->constants[i] = column < 0 ? (uint8_t)border->value : 0;
    }
  }
  write_constant_row(input, border, state->constant_row);
}

// Where in its row a vector lies.
typedef enum { AT_START, INSIDE, AT_END } row_part;

// There is a source for each row and for the radius above and below. Both lists end with a repeat
// of their last entry, so that an odd number of rows can be walked in pairs.
typedef struct {
  const uint8_t *const *sources;
  uint8_t *const *targets;
  int32_t rows;
  ptrdiff_t channels, x;
  row_part part;
  const end_picks *ends;
  bool prefetches;
} walk;

// The vector that lies `tap` pixels to the right, in source `row`.
AL_INLINE vu8 load_tap(walk down, int32_t row, int tap) {
  const uint8_t *source = down.sources[row];
  if (down.part == AT_START && tap < 0)
    return u8_load_start(source, -tap * down.channels, &down.ends[MAX_RADIUS + tap]);
  if (down.part == AT_END && tap > 0)
    return u8_load_end(source + down.x, tap * down.channels, &down.ends[MAX_RADIUS + tap]);
  return u8_load_once(source + (down.x + tap * down.channels));
}

// The taps around the vector in source `row`, summed as `sums_of_taps` does.
AL_INLINE vsums sum_along(walk down, int32_t row, int radius, const int8_t *weights) {
  vu8 taps[2 * MAX_RADIUS + 1];
#pragma GCC unroll 5
  for (int k = 0; k <= 2 * radius; k++)
    taps[k] = weights[k] ? load_tap(down, row, k - radius) : u8_splat(0);
  return sums_of_taps(taps, weights, radius);
}

// Out of line, so its caller sets `part`, which has to be a constant.
__attribute__((noinline)) static walk start_walk(const al_task *task, int32_t top, int32_t radius,
                                                 const uint8_t **sources, uint8_t **targets) {
  const walk_state *state = task->state;
  const al_rows *input = &task->inputs[0], *output = &task->outputs[0];
  const int32_t rows = (int32_t)smaller(WALK_ROWS, task->rows.end - top);
  for (int32_t i = 0; i < rows + 2 * radius; i++)
    sources[i] = input_row(task, state->mode, top + i - radius, state->constant_row);
  for (int32_t i = 0; i < rows; i++) targets[i] = al_row(output, top + i);
  sources[rows + 2 * radius] = sources[rows + 2 * radius - 1];
  targets[rows] = targets[rows - 1];
  const al_operand *image = &task->step->outputs[0];
  const ptrdiff_t bytes =
      (input->ring_rows ? 0 : input->pitch) + (output->ring_rows ? 0 : output->pitch);
  return (walk){.sources = sources,
                .targets = targets,
                .rows = rows,
                .channels = al_channels(image),
                .ends = state->ends,
                .prefetches = bytes * al_height(image) > CACHED_BYTES};
}

// Memory is quickest in order, so each walk asks for its share of the rows below as if they were
// one.
AL_INLINE void prefetch_below(const al_rows *rows, const uint8_t *lowest, ptrdiff_t x, int bytes) {
  if (rows->ring_rows) return;
  const uintptr_t share = (uintptr_t)lowest + (uintptr_t)(rows->pitch + x * WALK_ROWS);
#pragma GCC unroll 16
  for (int i = 0; i < bytes * WALK_ROWS; i += AL_ALIGNMENT)
    __builtin_prefetch((const void *)(share + (uintptr_t)i), 0, 2);
}

AL_INLINE void prefetch_walk(const al_task *task, const uint8_t *source, const uint8_t *target,
                             ptrdiff_t x) {
  prefetch_below(&task->inputs[0], source, x, U8_LANES);
  task->step->outputs[0].dtype == AL_UINT8
      ? prefetch_below(&task->outputs[0], target, x, U8_LANES)
      : prefetch_below(&task->outputs[0], target, 2 * x, 2 * U8_LANES);
}

// After an odd number of rows the two targets are the same, so the first is written last.
AL_INLINE void store_pair(walk down, int32_t y, vu8 first, vu8 second) {
  u8_store(down.targets[y + 1] + down.x, second);
  u8_store(down.targets[y] + down.x, first);
}

// Runs `statement` with `y` set for each pair of rows of a walk. No load can be moved above a
// store, so a pair gives a core that runs in order twice the work to do while it waits. The usual
// walk is unrolled, so what it keeps of the rows above never moves between registers.
#define FOR_WALKED_PAIRS(down, statement)                                           \
  if ((down).part == INSIDE && (down).rows == WALK_ROWS) {                          \
    _Pragma("GCC unroll 4") for (int32_t y = 0; y < WALK_ROWS; y += 2) statement;   \
  } else {                                                                          \
    _Pragma("GCC unroll 1") for (int32_t y = 0; y < (down).rows; y += 2) statement; \
  }

// Runs `statement` with `down` set for each walk of the task. Aligning the stores takes one more
// walk, which only a long row repays.
#define FOR_EACH_WALK(task, radius, statement)                                               \
  for (int32_t top = (task)->rows.begin; top < (task)->rows.end; top += WALK_ROWS) {         \
    const uint8_t *sources[WALK_ROWS + 2 * MAX_RADIUS + 1];                                  \
    uint8_t *targets[WALK_ROWS + 1];                                                         \
    walk down = start_walk(task, top, radius, sources, targets);                             \
    const ptrdiff_t margin = (radius) * down.channels;                                       \
    const ptrdiff_t last = al_row_length(&(task)->step->inputs[0]) - U8_LANES;               \
    const ptrdiff_t skew =                                                                   \
        last < 16 * U8_LANES ? 0 : misalignment(targets[0], (task)->step->outputs[0].dtype); \
    down.part = AT_START;                                                                    \
    statement;                                                                               \
    down.part = INSIDE;                                                                      \
    for (ptrdiff_t next = U8_LANES - skew; next < last; next += U8_LANES) {                  \
      down.x = larger(margin, smaller(next, last - margin));                                 \
      if (down.prefetches)                                                                   \
        prefetch_walk(task, sources[down.rows + 2 * (radius)], targets[down.rows], down.x);  \
      statement;                                                                             \
    }                                                                                        \
    down.part = AT_END, down.x = last;                                                       \
    statement;                                                                               \
  }
