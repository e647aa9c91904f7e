// A dense layer over an image that need never be whole. Each row is multiplied with its own part of
// the weights, as it comes. The sums wait in scratch, and the last row turns them into the output.
#include "primitives/tensor/convolution/cortex_m/finish.h"

static void run(const al_task *task) {
  const al_step *step = task->step;
  const product shape = row_product_of(step);
  const int32_t channels = al_channels(&step->outputs[0]), tiles = tile_count(step);
  const int8_t *tile = (const int8_t *)task->state + task->slices.begin * tiles * shape.tile_bytes;
  int32_t *sums = task->scratch;
  int8_t *gathered = (int8_t *)(sums + tiles * TILE_CHANNELS);
  for (int32_t y = task->slices.begin; y < task->slices.end; y++) {
    const int8_t *row = al_row(&task->inputs[AL_IMAGE], y);
    if (shape.gathers) copy_bytes(gathered, row, shape.length), row = gathered;
    for (int32_t c = 0; c < channels; c += TILE_CHANNELS, tile += shape.tile_bytes) {
      const vsums more = multiply_patch(row, tile, shape.length);
      sums_store(sums + c, y ? sums_add(sums_load(sums + c), more) : more);
    }
  }
  if (task->slices.end < al_height(&step->inputs[AL_IMAGE])) return;
  int8_t *target = al_row(&task->outputs[0], 0);
  for (int32_t c = 0; c < channels; c++)
    target[c] = requantize(sums[c], al_scales(step)[c], step->convolution.output_zero);
  finish_rows(task);
}

const al_kernel AL_EXPORTED(dense_by_rows_i8) = {.run = run};
