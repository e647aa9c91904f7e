// The stencil, one element at a time. Doubles hold a uint8 stencil's sums exactly.

#include "primitives/border.h"
#include "primitives/element.h"
#include "primitives/image/stencil/weights.h"
#include "primitives/kernel.h"

static double sum_window(const al_task *task, int32_t y, int32_t x, int32_t channel) {
  const al_stencil *stencil = &task->step->stencil;
  const int32_t top = y - stencil->height / 2, left = x - stencil->width / 2;
  double sum = 0;
  for (int32_t i = 0; i < stencil->height; i++) {
    for (int32_t j = 0; j < stencil->width; j++) {
      const float weight = al_stencil_weights(task->step)[i * stencil->width + j];
      const float value = al_sample(task, &stencil->border, top + i, left + j, channel);
      sum = al_add_product(sum, weight, value, stencil->ordered && al_is_f32(task->step));
    }
  }
  return sum;
}

static void run(const al_task *task) {
  const al_operand *output = &task->step->outputs[0];
  const int32_t channels = al_channels(output);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    for (int32_t i = 0; i < al_row_length(output); i++) {
      double sum = sum_window(task, y, i / channels, i % channels);
      if (output->dtype != AL_FLOAT32) sum = floor(sum / task->step->stencil.divisor + 0.5);
      al_write_element(output->dtype, al_row(&task->outputs[0], y), i, (float)sum);
    }
  }
}

const al_kernel al_reference_stencil[] = {
    AL_KERNEL("stencil", al_is_any_step, NULL, NULL, run),
    {0},
};
