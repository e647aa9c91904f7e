// Copy, one element at a time.

#include "primitives/kernel.h"
#include "primitives/operands.h"

static void copy_from_axis(const al_step *step, int axis, const uint8_t *source, uint8_t *target) {
  const al_operand *input = &step->inputs[0], *output = &step->outputs[0];
  if (axis == output->rank || axis == AL_MAX_RANK) {
    memmove(target, source, al_dtype_size(output->dtype));
    return;
  }
  for (int32_t i = 0; i < output->shape[axis]; i++) {
    copy_from_axis(step, axis + 1, source + i * input->strides[axis],
                   target + i * output->strides[axis]);
  }
}

static void run(const al_task *task) {
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    copy_from_axis(task->step, 2, al_row(&task->inputs[0], y), al_row(&task->outputs[0], y));
  }
}

const al_kernel al_reference_copy[] = {
    AL_KERNEL("copy", al_is_any_step, NULL, NULL, run),
    {0},
};
