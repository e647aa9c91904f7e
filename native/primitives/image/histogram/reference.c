// The histogram, one element of a cell at a time.
#include "primitives/element.h"
#include "primitives/image/histogram/bins.h"
#include "primitives/kernel.h"

static void count_cell(const al_task *task, al_range rows, al_range columns, void *bins) {
  const al_step *step = task->step;
  const al_operand *input = &step->inputs[0];
  for (int32_t y = rows.begin; y < rows.end; y++) {
    const void *row = al_row(&task->inputs[0], y);
    for (int32_t i = columns.begin * al_channels(input); i < columns.end * al_channels(input);
         i++) {
      const int32_t bin = al_bin_of(step, al_read_element(input->dtype, row, i));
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

const al_kernel al_reference_histogram[] = {
    AL_KERNEL("histogram", al_is_any_step, NULL, NULL, run_histogram),
    {0},
};
