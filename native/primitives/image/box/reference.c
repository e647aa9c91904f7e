// The box mean, a channel of a row at a time. The window gains a column and loses one at each step.

#include "primitives/border.h"

static uint32_t sum_column(const al_task *task, int32_t y, int32_t x, int32_t channel) {
  const al_box *box = &task->step->box;
  uint32_t sum = 0;
  for (int32_t k = 0; k < box->height; k++)
    sum += (uint32_t)al_sample(task, &box->border, y - box->height / 2 + k, x, channel);
  return sum;
}

static void run(const al_task *task) {
  const al_box *box = &task->step->box;
  const int32_t channels = al_channels(&task->step->outputs[0]), before = box->width / 2;
  const uint32_t area = (uint32_t)(box->height * box->width);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    uint8_t *target = al_row(&task->outputs[0], y);
    for (int32_t c = 0; c < channels; c++) {
      uint32_t sum = 0;
      for (int32_t k = 0; k < box->width - 1; k++) sum += sum_column(task, y, k - before, c);
      for (int32_t x = 0; x < al_width(&task->step->outputs[0]); x++) {
        sum += sum_column(task, y, x - before + box->width - 1, c);
        target[x * channels + c] = (uint8_t)((sum + area / 2) / area);
        sum -= sum_column(task, y, x - before, c);
      }
    }
  }
}

const al_kernel al_reference_box[] = {
    AL_KERNEL("box", al_is_any_step, NULL, NULL, run),
    {0},
};
