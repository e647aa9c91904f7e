// Resize of a uint8 image to the means of whole blocks, as an area resize by 1/3, 1/4 or 1/5 is.
//
// The rows of a block are summed into scratch in 16 bits. Vectors then take the mean of the block
// that starts at every column, which costs less than gathering. The shuffles of nearest.h keep
// those that are outputs.
#pragma once

#include "primitives/image/resize/kernels/nearest.h"
#include "primitives/loops/box_means.h"

enum { MAX_BLOCK_SIDE = 16 };

static bool is_cut_into_blocks(al_resize_axis axis, int32_t inputs, int32_t outputs) {
  if (axis.taps > MAX_BLOCK_SIDE || (int64_t)outputs * axis.taps > inputs) return false;
  for (int32_t i = 0; i < outputs * axis.taps; i++) {
    if (axis.weights[i] != 1.0f / (float)axis.taps) return false;
    if (axis.first[i / axis.taps] != i - i % axis.taps) return false;
  }
  return true;
}

static int32_t block_area(const al_step *step) {
  return step->resize.vertical.taps * step->resize.horizontal.taps;
}

// The exact mean is what the float32 sums round to. For a power of two they are exact, and for an
// odd area no mean is as near to a tie as their error.
static bool averages_blocks(const al_step *step) {
  const al_operand *input = &step->inputs[0], *output = &step->outputs[0];
  if (!al_is_u8(step) ||
      !is_cut_into_blocks(al_vertical(step), al_height(input), al_height(output)) ||
      !is_cut_into_blocks(al_horizontal(step), al_width(input), al_width(output)))
    return false;
  const int32_t area = block_area(step);
  return (area % 2 || (area & (area - 1)) == 0) && divisor_for((uint64_t)area).multiplier &&
         al_channels(input) <= SHUFFLE_BYTES && al_row_length(input) >= I16_TILE;
}

// Scratch has the column sums and room for the last block to reach past them, and then the means.
static size_t column_sums_bytes(const al_step *step) {
  const al_operand *input = &step->inputs[0];
  return aligned((al_row_length(input) + step->resize.horizontal.taps * al_channels(input)) * 2);
}

static al_kernel_needs blocks_needs(const al_step *step) {
  al_kernel_needs needs = nearest_needs(step);
  needs.scratch_bytes = column_sums_bytes(step) + (size_t)al_row_length(&step->inputs[0]);
  return needs;
}

AL_INLINE void sum_block_columns(const uint8_t *const *rows, int32_t height, int16_t *columns,
                                 ptrdiff_t x) {
  vsums sums[TILE_VECTORS / 2];
  for (int v = 0; v < TILE_VECTORS / 2; v++) sums[v] = sums_splat(0);
  for (int32_t k = 0; k < height; k++) {
    for (int v = 0; v < TILE_VECTORS / 2; v++)
      sums[v] = sums_add_bytes(sums[v], u8_load(rows[k] + x + v * U8_LANES));
  }
  vi16 values[TILE_VECTORS];
  for (int v = 0; v < TILE_VECTORS / 2; v++) i16_from_sums(sums[v], values + 2 * v);
  store_i16_tile(columns, AL_INT16, x, I16_TILE, values);
}

static void run_blocks(const al_task *task) {
  const al_step *step = task->step;
  const int32_t height = step->resize.vertical.taps, width = step->resize.horizontal.taps;
  const ptrdiff_t length = al_row_length(&step->inputs[0]);
  int16_t *columns = memset(task->scratch, 0, column_sums_bytes(step));
  uint8_t *means = at(columns, column_sums_bytes(step));
  const box_row row = {columns, al_channels(&step->inputs[0]), width, height * width,
                       divisor_for((uint64_t)(height * width))};
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const uint8_t *rows[MAX_BLOCK_SIDE];
    for (int32_t k = 0; k < height; k++) rows[k] = al_row(&task->inputs[0], y * height + k);
    FOR_EACH_ALIGNED_TILE(length, I16_TILE, 0, (void)count;
                          sum_block_columns(rows, height, columns, x));
    FOR_EACH_ALIGNED_TILE(length, I16_TILE, 0, mean_tile_16(row, means, x, count));
    shuffle_row(task->state, means, al_row(&task->outputs[0], y));
  }
}
