// Select, one element at a time.
#include "primitives/kernel.h"

static const uint8_t *element_of(const al_task *task, int input, int32_t y, ptrdiff_t x) {
  const size_t size = al_dtype_size(task->step->inputs[input].dtype);
  const uint8_t *row = al_broadcast_row(task, input, y);
  return row + (size_t)al_broadcast_index(task->step, input, x) * size;
}

static void run(const al_task *task) {
  const al_operand *output = &task->step->outputs[0];
  const size_t size = al_dtype_size(output->dtype);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    uint8_t *target = al_row(&task->outputs[0], y);
    for (ptrdiff_t x = 0; x < al_row_length(output); x++, target += size) {
      const bool holds = *element_of(task, AL_SELECT_CONDITION, y, x);
      memcpy(target, element_of(task, holds ? AL_SELECT_IF_TRUE : AL_SELECT_IF_FALSE, y, x), size);
    }
  }
}

const al_kernel al_reference_select[] = {
    AL_KERNEL("select", al_is_any_step, NULL, NULL, run),
    {0},
};
