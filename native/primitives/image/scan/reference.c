// The scan, one element at a time: down each column, and then along the row of column sums.
#include "primitives/element.h"
#include "primitives/kernel.h"

typedef union {
  uint32_t whole;
  float real;
} sum;

static sum add(al_dtype dtype, sum total, const void *row, ptrdiff_t index) {
  if (dtype == AL_FLOAT32) return (sum){.real = total.real + ((const float *)row)[index]};
  return (sum){.whole = total.whole + (uint32_t)al_read_integer(dtype, row, index)};
}

static al_kernel_needs scan_needs(const al_step *step) {
  return (al_kernel_needs){.scratch_bytes = (size_t)al_row_length(&step->inputs[0]) * sizeof(sum)};
}

static void run_scan(const al_task *task) {
  const al_operand *input = &task->step->inputs[0];
  const ptrdiff_t length = al_row_length(input), channels = al_channels(input);
  sum *columns = memset(task->scratch, 0, (size_t)length * sizeof *columns);
  for (int32_t y = 0; y < task->rows.end; y++) {
    for (ptrdiff_t x = 0; y > 0 && x < length; x++)
      columns[x] = add(input->dtype, columns[x], al_row(&task->inputs[0], y - 1), x);
    if (y < task->rows.begin) continue;
    sum *target = memset(al_row(&task->outputs[0], y), 0, (size_t)channels * sizeof *target);
    for (ptrdiff_t x = 0; x < length; x++)
      target[x + channels] = add(task->step->outputs[0].dtype, target[x], columns, x);
  }
}

const al_kernel al_reference_scan[] = {
    AL_KERNEL("scan", al_is_any_step, scan_needs, NULL, run_scan),
    {0},
};
