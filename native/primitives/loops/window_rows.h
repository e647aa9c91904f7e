// What the stencil and the rank share: two ways to hold a window's rows in scratch, with the
// border's columns beside them, so that each tap is a plain pointer.
//
// A rectangle that can be reduced down its columns first keeps one or a few such rows. Any other
// window keeps a ring of all its rows, into which each input row is copied once.
#pragma once

#include "primitives/loops/borders.h"
#include "simd/pixels.h"

typedef struct {
  int32_t row;
  int32_t offset;  // bytes from the centre
} window_tap;

typedef struct {
  int32_t height, width;
  al_border border;
  al_dtype held;          // the type of the rows in scratch
  int32_t size;           // of one such element
  int64_t margin, pitch;  // bytes before each row, and from one to the next
} window_rows;

static inline window_rows rows_for(const al_step *step, int32_t height, int32_t width,
                                   al_border border, al_dtype held) {
  const al_operand *input = &step->inputs[0];
  const ptrdiff_t size = (ptrdiff_t)al_dtype_size(held);
  const ptrdiff_t margin = round_up(width / 2 * al_channels(input) * size, AL_ALIGNMENT);
  // A whole tile can be read at any tap.
  const ptrdiff_t pitch = 2 * margin + round_up(al_row_length(input) * size, U8_TILE);
  return (window_rows){height, width, border, held, (int32_t)size, margin, pitch};
}

AL_INLINE uint8_t *scratch_row(const al_task *task, const window_rows *rows, int32_t index) {
  return (uint8_t *)task->scratch + index * rows->pitch + rows->margin;
}

// Writes the border on both sides of a row. `constant` is one element.
AL_INLINE void extend_both_ends(const al_task *task, const window_rows *rows, void *row,
                                const void *constant, ptrdiff_t size) {
  const al_operand *input = &task->step->inputs[0];
  const int32_t radius = rows->width / 2, width = al_width(input);
  extend_row(row, input, rows->border.mode, (al_range){-radius, 0}, constant, size);
  extend_row(row, input, rows->border.mode, (al_range){width, width + radius}, constant, size);
}

// The state of a kernel that keeps a ring. After it lie the constant row, then the kernel's own.
typedef struct {
  window_rows rows;
  int32_t count;
  window_tap taps[];
} ring_state;

static inline size_t ring_taps_bytes(const window_rows *rows) {
  const size_t taps = (size_t)(rows->height * rows->width + 1);
  return (size_t)round_up((ptrdiff_t)(sizeof(ring_state) + taps * sizeof(window_tap)),
                          AL_ALIGNMENT);
}

static inline void *ring_constant_row(const ring_state *state) {
  return (uint8_t *)state + ring_taps_bytes(&state->rows);
}

static inline al_kernel_needs ring_needs(const al_step *step, window_rows rows) {
  const size_t constant = constant_row_bytes(&step->inputs[0], &rows.border);
  const size_t pointers = (size_t)(rows.height * rows.width + 1) * AL_POINTER_BYTES;
  return (al_kernel_needs){
      .state_bytes = ring_taps_bytes(&rows) + (size_t)round_up((ptrdiff_t)constant, AL_ALIGNMENT),
      .scratch_bytes = (size_t)(rows.height * rows.pitch) + pointers};
}

static inline void start_ring(const al_step *step, window_rows rows, ring_state *state) {
  state->rows = rows;
  write_constant_row(&step->inputs[0], &rows.border, ring_constant_row(state));
}

// `index` counts through the window row by row.
static inline void add_ring_tap(const al_step *step, ring_state *state, int32_t index) {
  const window_rows *rows = &state->rows;
  const ptrdiff_t column = index % rows->width - rows->width / 2;
  state->taps[state->count++] = (window_tap){
      index / rows->width, (int32_t)column * al_channels(&step->inputs[0]) * rows->size};
}

AL_INLINE void widen_tile(const uint8_t *source, void *target, ptrdiff_t x, ptrdiff_t count) {
  vi16 values[TILE_VECTORS];
  load_i16_tile(source, AL_UINT8, x, count, values);
  store_i16_tile(target, AL_INT16, x, I16_TILE, values);
}

static inline void copy_into_ring(const al_task *task, const ring_state *state, int32_t y,
                                  void *target) {
  const window_rows *rows = &state->rows;
  const ptrdiff_t length = al_row_length(&task->step->inputs[0]);
  const void *source = input_row(task, rows->border.mode, y, ring_constant_row(state));
  if (rows->held == AL_INT16) {
    FOR_EACH_OVERLAPPING_TILE(length, I16_TILE, widen_tile(source, target, x, count));
  } else {
    memcpy(target, source, (size_t)(length * rows->size));
  }
  float constant = 0;
  if (rows->border.mode == AL_BORDER_CONSTANT)
    al_write_element(rows->held, &constant, 0, rows->border.value);
  extend_both_ends(task, rows, target, &constant, rows->size);
}

// Brings the ring to output row `y`, and returns where each tap lies for the row's first element.
static inline const void *const *advance_ring(const al_task *task, int32_t y) {
  const ring_state *state = task->state;
  const window_rows *rows = &state->rows;
  uint8_t *window[AL_MAX_WINDOW];
  for (int32_t k = 0; k < rows->height; k++) {
    window[k] = scratch_row(task, rows, (y + k) % rows->height);
    if (y == task->rows.begin || k == rows->height - 1)
      copy_into_ring(task, state, y + k - rows->height / 2, window[k]);
  }
  const void **taps = (void *)((uint8_t *)task->scratch + rows->height * rows->pitch);
  for (int32_t k = 0; k < state->count; k++)
    taps[k] = window[state->taps[k].row] + state->taps[k].offset;
  return taps;
}
