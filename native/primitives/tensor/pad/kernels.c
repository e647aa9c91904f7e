// Pads an image of any type.
//
// Each output row is written from left to right by moving whole rows or pixels. A constant border
// is copied from one row that `prepare` wrote.
#include "primitives/loops/tiles.h"
#include "primitives/tensor/pad/positions.h"

static al_kernel_needs pad_needs(const al_step *step) {
  return (al_kernel_needs){.state_bytes = (size_t)al_row_bytes(&step->outputs[0])};
}

static void prepare_pad(const al_step *step, void *state) {
  const size_t size = al_dtype_size(step->outputs[0].dtype),
               bytes = (size_t)al_row_bytes(&step->outputs[0]);
  memcpy(state, step->pad.value, size);
  for (size_t done = size; done < bytes; done *= 2)
    memcpy((uint8_t *)state + done, state, done < bytes - done ? done : bytes - done);
}

static void pad_columns(const al_task *task, const uint8_t *source, uint8_t *target,
                        al_range columns, ptrdiff_t pixel) {
  const al_pad *pad = &task->step->pad;
  if (pad->mode == AL_PAD_CONSTANT) {
    move_run(target + columns.begin * pixel, task->state, (columns.end - columns.begin) * pixel);
    return;
  }
  for (int32_t x = columns.begin; x < columns.end; x++) {
    const int32_t shown =
        al_pad_position(pad->mode, x - pad->left, al_width(&task->step->inputs[0]));
    move_run(target + x * pixel, source + shown * pixel, pixel);
  }
}

static void run_pad(const al_task *task) {
  const al_operand *input = &task->step->inputs[0], *output = &task->step->outputs[0];
  const al_pad *pad = &task->step->pad;
  const ptrdiff_t size = (ptrdiff_t)al_dtype_size(input->dtype), width = al_width(input);
  const ptrdiff_t pixel = al_channels(input) * size, padded_pixel = al_channels(output) * size;
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const int32_t row = al_pad_position(pad->mode, y - pad->top, al_height(input));
    uint8_t *target = al_row(&task->outputs[0], y);
    if (row < 0 || padded_pixel > pixel) memcpy(target, task->state, (size_t)al_row_bytes(output));
    if (row < 0) continue;
    const uint8_t *source = al_row(&task->inputs[0], row);
    uint8_t *inside = target + pad->left * padded_pixel + pad->front * size;
    if (padded_pixel > pixel) {
      for (ptrdiff_t x = 0; x < width; x++)
        move_run(inside + x * padded_pixel, source + x * pixel, pixel);
      continue;
    }
    pad_columns(task, source, target, (al_range){0, pad->left}, pixel);
    memcpy(inside, source, (size_t)(width * pixel));
    pad_columns(task, source, target, (al_range){pad->left + al_width(input), al_width(output)},
                pixel);
  }
}

const al_kernel AL_KERNELS(pad)[] = {
    AL_KERNEL("pad", al_is_any_step, pad_needs, prepare_pad, run_pad),
    {0},
};
