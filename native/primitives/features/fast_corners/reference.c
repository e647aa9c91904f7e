// FAST's score, one pixel at a time: tries every arc of its circle.
#include "primitives/features/fast_corners/circle.h"
#include "primitives/kernel.h"

static uint8_t score_at(const al_task *task, int32_t y, int32_t x) {
  const uint8_t *middle = al_row(&task->inputs[0], y + AL_FAST_RADIUS);
  int differences[AL_CIRCLE], widest = 0;
  for (int k = 0; k < AL_CIRCLE; k++) {
    const uint8_t *row = al_row(&task->inputs[0], y + al_circle[k][1]);
    differences[k] = row[x + al_circle[k][0]] - middle[x + AL_FAST_RADIUS];
  }
  for (int sign = -1; sign <= 1; sign += 2) {
    for (int start = 0; start < AL_CIRCLE; start++) {
      int margin = UINT8_MAX;
      for (int k = start; k < start + AL_FAST_ARC && margin > widest; k++) {
        const int difference = sign * differences[k % AL_CIRCLE];
        if (difference < margin) margin = difference;
      }
      if (margin > widest) widest = margin;
    }
  }
  return widest > task->step->fast_corners.threshold ? (uint8_t)(widest - 1) : 0;
}

static void run_fast_corners(const al_task *task) {
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    uint8_t *target = al_row(&task->outputs[0], y);
    for (int32_t x = 0; x < al_width(&task->step->outputs[0]); x++)
      target[x] = score_at(task, y, x);
  }
}

const al_kernel al_reference_fast_corners[] = {
    AL_KERNEL("fast_corners", al_is_any_step, NULL, NULL, run_fast_corners),
    {0},
};
