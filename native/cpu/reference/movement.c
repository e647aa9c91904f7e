// Lookup, pad and gather, one element at a time.
#include <string.h>

#include "cpu/kernel_lists.h"
#include "cpu/positions.h"

static void run_lookup(const al_task *task) {
  const al_operand *output = &task->step->outputs[0];
  const size_t size = al_dtype_size(output->dtype);
  const uint8_t *table = al_row(&task->inputs[1], 0);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const uint8_t *source = al_row(&task->inputs[0], y);
    uint8_t *target = al_row(&task->outputs[0], y);
    for (ptrdiff_t x = 0; x < al_row_length(output); x++)
      memcpy(target + x * size, table + source[x] * size, size);
  }
}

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

static void run_gather(const al_task *task) {
  const al_operand *output = &task->step->outputs[0];
  const size_t size = al_dtype_size(output->dtype);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const uint8_t *source = al_row(&task->inputs[0], al_gathered_row(task, y));
    uint8_t *target = al_row(&task->outputs[0], y);
    for (ptrdiff_t x = 0; x < al_row_length(output); x++)
      memcpy(target + x * size, source + x * size, size);
  }
}

const al_kernel al_reference_lookup[] = {
    {"lookup", AL_PRIMITIVE_LOOKUP, al_is_any_step, .run = run_lookup},
    {0},
};

const al_kernel al_reference_pad[] = {
    {"pad", AL_PRIMITIVE_PAD, al_is_any_step, .run = run_pad},
    {0},
};

const al_kernel al_reference_gather[] = {
    {"gather", AL_PRIMITIVE_GATHER, al_is_any_step, .run = run_gather},
    {0},
};
