// Resize of a uint8 image with two taps on each axis, in 16-bit fixed point.
//
// Each input row that counts is resampled along itself once, into one of two rows in scratch. An
// output row is a blend of those two.
//
// Along a row, a group is up to eight neighbouring outputs whose left taps lie in one window of 16
// bytes. One load and one shuffle fetch them, whatever the channels, and the same shuffle fetches
// the right taps from a pixel further on. A strong shrink puts the taps far apart, and its groups
// hold fewer outputs. A group's spare lanes are stored too, and the next group overwrites them.
#pragma once

#include "primitives/image/resize/axes.h"
#include "primitives/loops/borders.h"
#include "simd/pixels.h"

enum { GROUP_OUTPUTS = PART_BYTES / 2, TILE_GROUPS = TILE_VECTORS * PARTS };

typedef struct {
  uint8_t picks[TILE_GROUPS][PART_BYTES];
  int16_t weights[TILE_GROUPS][GROUP_OUTPUTS];          // of the right taps, negated to fit
  uint32_t windows[TILE_GROUPS], targets[TILE_GROUPS];  // bytes from the start of each row
} group_tile;

typedef struct {
  int64_t tiles;
  // A row is staged if it is short, or if taps lie on a constant border: it is first copied into
  // scratch, between two pixels of that border.
  int64_t is_staged;
  alignas(AL_ALIGNMENT) group_tile table[];  // followed by the constant row
} bilinear_state;

// The two taps of an output pixel, moved to where the border makes them land. They are still
// neighbours then. A constant border is the columns -1 and `width`.
typedef struct {
  int32_t left, right_weight;
} tap_pair;

static int32_t landing_column(const al_step *step, int32_t position) {
  const int32_t width = al_width(&step->inputs[0]);
  const int32_t column = al_border_position(step->resize.border.mode, position, width);
  return column >= 0 ? column : position < 0 ? -1 : width;
}

static tap_pair taps_under(const al_step *step, int32_t x) {
  const al_resize_axis axis = al_horizontal(step);
  const int32_t weight = al_second_weight(axis, x);
  const int32_t a = landing_column(step, axis.first[x] + (weight == AL_WHOLE_WEIGHT)),
                b = landing_column(step, axis.first[x] + (weight != 0));
  if (a != b) return a < b ? (tap_pair){a, weight} : (tap_pair){b, AL_WHOLE_WEIGHT - weight};
  const bool is_last = a > 0 && a >= al_width(&step->inputs[0]) - 1;
  return is_last ? (tap_pair){a - 1, AL_WHOLE_WEIGHT} : (tap_pair){a, 0};
}

static bool needs_stage(const al_step *step) {
  const al_operand *input = &step->inputs[0];
  for (int32_t x = 0; x < al_width(&step->outputs[0]); x++) {
    const int32_t left = taps_under(step, x).left;
    if (left < 0 || left + 1 >= al_width(input)) return true;
  }
  return al_row_length(input) < al_channels(input) + PART_BYTES;
}

// Makes a group of the outputs from `first` on, and returns how many it holds.
static int32_t plan_group(const al_step *step, bool is_staged, int32_t first, group_tile *tile,
                          int group) {
  const int32_t channels = al_channels(&step->inputs[0]),
                length = (int32_t)al_row_length(&step->outputs[0]);
  ptrdiff_t bytes[GROUP_OUTPUTS], highest = 0;
  ptrdiff_t window =
      al_row_length(&step->inputs[0]) + (is_staged ? channels : -channels - PART_BYTES);
  int32_t count = 0;
  for (; count < GROUP_OUTPUTS && first + count < length; count++) {
    const tap_pair taps = taps_under(step, (first + count) / channels);
    const ptrdiff_t byte = (taps.left + is_staged) * channels + (first + count) % channels;
    if (larger(highest, byte) - smaller(window, byte) >= PART_BYTES) break;
    window = smaller(window, byte), highest = larger(highest, byte);
    bytes[count] = byte;
    tile->weights[group][count] = (int16_t)-taps.right_weight;
  }
  for (int i = 0; i < GROUP_OUTPUTS; i++) {
    tile->picks[group][2 * i] = NO_PICK;
    tile->picks[group][2 * i + 1] = (uint8_t)(i < count ? bytes[i] - window : 0);
  }
  tile->windows[group] = (uint32_t)window;
  tile->targets[group] = (uint32_t)first * sizeof(int16_t);
  return count;
}

// Returns the number of tiles, and writes them unless `table` is NULL.
static int64_t plan_tiles(const al_step *step, bool is_staged, group_tile *table) {
  int64_t tiles = 0;
  for (int32_t done = 0; done < al_row_length(&step->outputs[0]); tiles++) {
    group_tile unused;
    for (int group = 0; group < TILE_GROUPS; group++)
      done += plan_group(step, is_staged, done, table ? &table[tiles] : &unused, group);
  }
  return tiles;
}

// A whole tile of outputs can be read at the end of a kept row, and a group written there.
static size_t kept_pitch(const al_step *step) {
  return aligned((al_row_length(&step->outputs[0]) + I16_TILE) * (ptrdiff_t)sizeof(int16_t));
}

static al_kernel_needs bilinear_needs(const al_step *step) {
  const al_operand *input = &step->inputs[0];
  const bool is_staged = needs_stage(step);
  const size_t table = (size_t)plan_tiles(step, is_staged, NULL) * sizeof(group_tile),
               stage = (size_t)(al_row_length(input) + 2 * al_channels(input) + PART_BYTES);
  return (al_kernel_needs){.state_bytes = sizeof(bilinear_state) + table +
                                          constant_row_bytes(input, &step->resize.border),
                           .scratch_bytes = 2 * kept_pitch(step) + (is_staged ? stage : 0)};
}

static void prepare_bilinear(const al_step *step, void *memory) {
  bilinear_state *state = memory;
  state->is_staged = needs_stage(step);
  state->tiles = plan_tiles(step, state->is_staged, state->table);
  write_constant_row(&step->inputs[0], &step->resize.border, state->table + state->tiles);
}

static const uint8_t *stage_row(const al_task *task, const uint8_t *row) {
  const al_border *border = &task->step->resize.border;
  const size_t length = (size_t)al_row_length(&task->step->inputs[0]),
               pixel = (size_t)al_channels(&task->step->inputs[0]);
  const uint8_t constant = border->mode == AL_BORDER_CONSTANT ? (uint8_t)border->value : 0;
  uint8_t *stage = memset(at(task->scratch, 2 * kept_pitch(task->step)), constant, pixel);
  memcpy(stage + pixel, row, length);
  memset(stage + pixel + length, constant, pixel + PART_BYTES);
  return stage;
}

// Resamples one input row from `first` on, or two that share each reading of the table. The results
// have AL_RESIZE_ROW_BITS fraction bits, and an even row's go to kept[0].
AL_INLINE void resample_rows(const al_task *task, int32_t first, int count, int16_t *const *kept) {
  const bilinear_state *state = task->state;
  const group_tile *end = state->table + state->tiles;
  const uint8_t *left[2], *right[2];
  int16_t *results[2];
  for (int k = 0; k < count; k++) {
    left[k] = input_row(task, task->step->resize.border.mode, first + k, end);
    if (state->is_staged) left[k] = stage_row(task, left[k]);
    right[k] = left[k] + al_channels(&task->step->inputs[0]);
    results[k] = kept[(first + k) & 1];
  }
  for (const group_tile *tile = state->table; tile < end; tile++) {
    vi16 values[2][TILE_VECTORS];
    // A few are read ahead, which no store can then delay. More would not fit the registers.
    uint32_t early[TILE_GROUPS];
    for (int group = 0; group < TILE_GROUPS; group++) early[group] = tile->targets[group];
    const uint32_t *targets = PARTS == 1 ? early : tile->targets;
    for (int v = 0; v < TILE_VECTORS; v++) {
      const vu8 picks = u8_load(tile->picks[v * PARTS]);
      const vi16 weights = i16_load(tile->weights[v * PARTS]);
      for (int k = 0; k < count; k++)
        values[k][v] =
            i16_blend_picked(left[k], right[k], &tile->windows[v * PARTS], picks, weights);
    }
    for (int v = 0; v < TILE_VECTORS; v++) {
      for (int k = 0; k < count; k++)
        i16_scatter_parts(results[k], targets + v * PARTS, values[k][v]);
    }
  }
}

// Sees that the input rows from `first` to `last`, at most two, are kept. `held` names those that
// are.
static void keep_rows(const al_task *task, int32_t first, int32_t last, int16_t *const *kept,
                      int32_t held[2]) {
  const bool is_staged = ((const bilinear_state *)task->state)->is_staged;  // one row at a time
  if (first < last && held[first & 1] != first && held[last & 1] != last && !is_staged) {
    resample_rows(task, first, 2, kept);
    held[first & 1] = first, held[last & 1] = last;
  }
  for (int32_t row = first; row <= last; row++) {
    if (held[row & 1] != row) resample_rows(task, row, 1, kept);
    held[row & 1] = row;
  }
}

// The far row has a weight of at most a half. Rounding its share down leaves the final rounding
// that of the exact sum.
AL_INLINE void blend_rows(const int16_t *near, const int16_t *far, vi16 negated_weight,
                          uint8_t *target, ptrdiff_t x, ptrdiff_t count) {
  vi16 sums[TILE_VECTORS];
  for (int v = 0; v < TILE_VECTORS; v++) {
    const vi16 base = i16_load(near + x + v * I16_LANES),
               gap = i16_subtract(base, i16_load(far + x + v * I16_LANES));
    sums[v] = i16_add(base, i16_multiply_fraction_down(gap, negated_weight));
  }
  const vu8 bytes[] = {u8_round_i16(sums[0], sums[1], AL_RESIZE_ROW_BITS),
                       u8_round_i16(sums[2], sums[3], AL_RESIZE_ROW_BITS)};
  store_u8_tile(target + x, count, bytes, 2);
}

static void run_bilinear(const al_task *task) {
  const al_resize_axis vertical = al_vertical(task->step);
  const ptrdiff_t length = al_row_length(&task->step->outputs[0]);
  int16_t *const kept[] = {task->scratch, at(task->scratch, kept_pitch(task->step))};
  int32_t held[] = {INT32_MIN, INT32_MIN};
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const int32_t weight = al_second_weight(vertical, y), first = vertical.first[y];
    const bool second_is_near = weight > AL_WHOLE_WEIGHT / 2;
    const int32_t far_weight = second_is_near ? AL_WHOLE_WEIGHT - weight : weight;
    // A row of weight 0 is not worth fetching from memory.
    const int32_t near = first + second_is_near, far = far_weight ? first + !second_is_near : near;
    keep_rows(task, (int32_t)smaller(near, far), (int32_t)larger(near, far), kept, held);
    const int16_t *near_row = kept[near & 1], *far_row = kept[far & 1];
    const vi16 negated_weight = i16_splat((int16_t)-far_weight);
    uint8_t *target = al_row(&task->outputs[0], y);
    FOR_EACH_TILE(length, I16_TILE,
                  blend_rows(near_row, far_row, negated_weight, target, x, count));
  }
}
