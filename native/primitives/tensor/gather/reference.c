// Gather, one element at a time.
#include "primitives/kernel.h"
#include "primitives/tensor/gather/indices.h"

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

const al_kernel al_reference_gather[] = {
    AL_KERNEL("gather", al_is_any_step, NULL, NULL, run_gather),
    {0},
};
