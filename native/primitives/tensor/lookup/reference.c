// Lookup, one element at a time.
#include "primitives/kernel.h"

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

const al_kernel al_reference_lookup[] = {
    AL_KERNEL("lookup", al_is_any_step, NULL, NULL, run_lookup),
    {0},
};
