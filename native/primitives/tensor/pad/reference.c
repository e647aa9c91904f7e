// Pad, one element at a time.
#include "primitives/kernel.h"
#include "primitives/tensor/pad/positions.h"

static const uint8_t *padded_element(const al_task *task, int32_t y, int32_t x, int32_t channel) {
  const al_operand *input = &task->step->inputs[0];
  const al_pad *pad = &task->step->pad;
  y = al_pad_position(pad->mode, y - pad->top, al_height(input));
  x = al_pad_position(pad->mode, x - pad->left, al_width(input));
  channel = al_pad_position(pad->mode, channel - pad->front, al_channels(input));
  if (y < 0 || x < 0 || channel < 0) return pad->value;
  const uint8_t *row = al_row(&task->inputs[0], y);
  return row + (size_t)(x * al_channels(input) + channel) * al_dtype_size(input->dtype);
}

static void run_pad(const al_task *task) {
  const al_operand *output = &task->step->outputs[0];
  const size_t size = al_dtype_size(output->dtype);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    uint8_t *target = al_row(&task->outputs[0], y);
    for (int32_t x = 0; x < al_width(output); x++) {
      for (int32_t c = 0; c < al_channels(output); c++, target += size)
        memcpy(target, padded_element(task, y, x, c), size);
    }
  }
}

const al_kernel al_reference_pad[] = {
    AL_KERNEL("pad", al_is_any_step, NULL, NULL, run_pad),
    {0},
};
