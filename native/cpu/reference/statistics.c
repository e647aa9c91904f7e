// The histogram and the scan, one element at a time.
#include <string.h>

#include "cpu/element.h"
#include "cpu/features.h"
#include "cpu/kernel_lists.h"

static void count_cell(const al_task *task, al_range rows, al_range columns, void *bins) {
  const al_step *step = task->step;
  const al_operand *input = &step->inputs[0];
  for (int32_t y = rows.begin; y < rows.end; y++) {
    const void *row = al_row(&task->inputs[0], y);
    for (int32_t i = columns.begin * al_channels(input); i < columns.end * al_channels(input);
         i++) {
      const int32_t bin = al_bin_of(&step->histogram, al_read_element(input->dtype, row, i));
      if (bin < 0) continue;
      const int32_t index = i % al_channels(input) * step->histogram.bins + bin;
      if (step->input_count == 1) {
        ((int32_t *)bins)[index]++;
      } else {
        ((float *)bins)[index] += ((const float *)al_row(&task->inputs[1], y))[i];
      }
    }
  }
}

static void run_histogram(const al_task *task) {
  const al_histogram *histogram = &task->step->histogram;
  const al_operand *input = &task->step->inputs[0], *output = &task->step->outputs[0];
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    int32_t *cells = al_row(&task->outputs[0], y);
    memset(cells, 0, (size_t)al_row_length(output) * sizeof *cells);
    for (int32_t x = 0; x < al_width(output); x++) {
      count_cell(task, al_cell(y, histogram->cell_height, al_height(input)),
                 al_cell(x, histogram->cell_width, al_width(input)),
                 cells + x * al_channels(output));
    }
  }
}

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

const al_kernel al_reference_histogram[] = {
    {"histogram", AL_PRIMITIVE_HISTOGRAM, al_is_any_step, .run = run_histogram},
    {0},
};

const al_kernel al_reference_scan[] = {
    {"scan", AL_PRIMITIVE_SCAN, al_is_any_step, scan_needs, .run = run_scan},
    {0},
};
