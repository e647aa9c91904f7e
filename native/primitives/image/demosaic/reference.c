// The demosaic, one element at a time.

#include "primitives/element.h"
#include "primitives/image/demosaic/inner.h"

static int colour_at(const al_demosaic *pattern, int32_t y, int32_t x) {
  return ((y ^ pattern->row) & 1) + ((x ^ pattern->column) & 1);
}

static int64_t interpolate(const al_task *task, int32_t y, int32_t x, int channel) {
  const al_demosaic *pattern = &task->step->demosaic;
  const int32_t reach = colour_at(pattern, y, x) != channel;
  int32_t sum = 0, count = 0;
  for (int32_t row = y - reach; row <= y + reach; row++) {
    for (int32_t column = x - reach; column <= x + reach; column++) {
      if (colour_at(pattern, row, column) != channel) continue;
      sum += (int32_t)al_read_integer(task->step->inputs[0].dtype, al_row(&task->inputs[0], row),
                                      column);
      count++;
    }
  }
  return (sum + count / 2) / count;
}

static void run(const al_task *task) {
  const al_operand *output = &task->step->outputs[0];
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    for (int32_t i = 0; i < al_row_length(output); i++) {
      al_write_low_bits(output->dtype, al_row(&task->outputs[0], y), i,
                        interpolate(task, al_off_the_edge(y, al_height(output)),
                                    al_off_the_edge(i / 3, al_width(output)), i % 3));
    }
  }
}

const al_kernel al_reference_demosaic[] = {
    AL_KERNEL("demosaic", al_is_any_step, NULL, NULL, run),
    {0},
};
