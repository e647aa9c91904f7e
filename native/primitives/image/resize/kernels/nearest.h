// Resize with one tap: picks pixels of any type and size, as bytes.
//
// Every row picks the same bytes, so `prepare` works them out once, as a list of shuffles. A
// shuffle reads a window of 32 input bytes and writes as many of the next 16 output bytes as lie in
// it. An output row that repeats the one above is copied from it.
#pragma once

#include "primitives/border.h"
#include "primitives/image/resize/axes.h"
#include "primitives/loops/borders.h"

typedef struct {
  int32_t source, target;  // byte offsets in the rows
  uint8_t picks[SHUFFLE_BYTES];
} byte_shuffle;

typedef struct {
  int64_t input_bytes, output_bytes;  // of a row
  al_range picked;          // the output bytes that come from the image, not from a constant border
  int32_t count;            // shuffles
  int32_t whole_count;      // those whose 16 bytes end inside the output row
  byte_shuffle shuffles[];  // followed by the constant row, as wide as the output
} nearest_state;

static int32_t pixel_bytes(const al_operand *image) {
  return al_channels(image) * (int32_t)al_dtype_size(image->dtype);
}

// The input byte that an output byte picks, or -1 for the constant.
static int32_t picked_byte(const al_step *step, int32_t target) {
  const al_operand *input = &step->inputs[0];
  const int32_t size = pixel_bytes(input), first = al_horizontal(step).first[target / size];
  const int32_t column = al_border_position(step->resize.border.mode, first, al_width(input));
  return column < 0 ? -1 : column * size + target % size;
}

// Fills in `state`, and `shuffles` unless that is NULL.
static void plan_shuffles(const al_step *step, nearest_state *state, byte_shuffle *shuffles) {
  const int32_t size = pixel_bytes(&step->inputs[0]);
  const int32_t input_bytes = al_width(&step->inputs[0]) * size;
  const int32_t output_bytes = al_width(&step->outputs[0]) * size;
  al_range picked = {0, output_bytes};
  while (picked.begin < picked.end && picked_byte(step, picked.begin) < 0) picked.begin += size;
  while (picked.begin < picked.end && picked_byte(step, picked.end - 1) < 0) picked.end -= size;
  *state =
      (nearest_state){.input_bytes = input_bytes, .output_bytes = output_bytes, .picked = picked};

  const int32_t last_window = (int32_t)larger(input_bytes - SHUFFLE_WINDOW, 0);
  for (int32_t target = picked.begin; target < picked.end; state->count++) {
    // Starting a short pixel's window at its first byte lets the same pixel be picked again.
    const int32_t start = picked_byte(step, target) - (size <= SHUFFLE_BYTES ? target % size : 0);
    byte_shuffle shuffle = {.source = (int32_t)smaller(start, last_window), .target = target};
    for (int i = 0; i < SHUFFLE_BYTES && target < picked.end; i++, target++) {
      const int32_t pick = picked_byte(step, target) - shuffle.source;
      if (pick < 0 || pick >= SHUFFLE_WINDOW) break;
      shuffle.picks[i] = (uint8_t)pick;
    }
    state->whole_count += shuffle.target + SHUFFLE_BYTES <= output_bytes;
    if (shuffles) shuffles[state->count] = shuffle;
  }
}

static al_kernel_needs nearest_needs(const al_step *step) {
  nearest_state state;
  plan_shuffles(step, &state, NULL);
  return (al_kernel_needs){.state_bytes =
                               sizeof state + (size_t)state.count * sizeof(byte_shuffle) +
                               constant_row_bytes(&step->outputs[0], &step->resize.border)};
}

static void prepare_nearest(const al_step *step, void *memory) {
  nearest_state *state = memory;
  plan_shuffles(step, state, state->shuffles);
  write_constant_row(&step->outputs[0], &step->resize.border, state->shuffles + state->count);
}

// A shuffle that has fewer than 16 bytes to give leaves junk, which the next one overwrites.
static void shuffle_row(const nearest_state *state, const uint8_t *source, uint8_t *target) {
  uint8_t short_row[SHUFFLE_WINDOW] = {0};
  if (state->input_bytes < SHUFFLE_WINDOW)
    source = memcpy(short_row, source, (size_t)state->input_bytes);
  const byte_shuffle *shuffle = state->shuffles, *whole_end = shuffle + state->whole_count;
  for (; shuffle < whole_end; shuffle++) {
    shuffle_bytes(target + shuffle->target, source + shuffle->source, shuffle->picks);
  }
  if (state->whole_count == state->count) return;
  uint8_t tail[2 * SHUFFLE_BYTES];
  const int32_t tail_start = shuffle->target;
  for (; shuffle < state->shuffles + state->count; shuffle++) {
    shuffle_bytes(tail + (shuffle->target - tail_start), source + shuffle->source, shuffle->picks);
  }
  memcpy(target + tail_start, tail, (size_t)(state->picked.end - tail_start));
}

static void run_nearest(const al_task *task) {
  const nearest_state *state = task->state;
  const al_resize *resize = &task->step->resize;
  const void *constant_row = state->shuffles + state->count;
  const al_range picked = state->picked;
  const int32_t *first = al_vertical(task->step).first;
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const uint8_t *source = input_row(task, resize->border.mode, first[y], NULL);
    uint8_t *target = al_row(&task->outputs[0], y);
    if (!source) {
      memcpy(target, constant_row, (size_t)state->output_bytes);
    } else if (y > task->rows.begin && first[y] == first[y - 1]) {
      memmove(target, al_row(&task->outputs[0], y - 1), (size_t)state->output_bytes);
    } else {
      shuffle_row(state, source, target);
      if (resize->border.mode != AL_BORDER_CONSTANT) continue;
      memcpy(target, constant_row, (size_t)picked.begin);
      memcpy(target + picked.end, constant_row, (size_t)(state->output_bytes - picked.end));
    }
  }
}
