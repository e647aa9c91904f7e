// The separable filter, one row and channel at a time: sums down each column, then along the sums.
// Doubles hold a uint8 filter's sums exactly.

#include "primitives/border.h"
#include "primitives/element.h"
#include "primitives/kernel.h"

static int32_t padded_width(const al_step *step) {
  return al_width(&step->inputs[0]) + step->filter.horizontal.count - 1;
}

static al_kernel_needs needs(const al_step *step) {
  return (al_kernel_needs){.scratch_bytes = (size_t)padded_width(step) * sizeof(double)};
}

static bool is_ordered(const al_step *step) { return step->filter.ordered && al_is_f32(step); }

static double sum_column(const al_task *task, int32_t y, int32_t x, int32_t channel) {
  const al_filter *filter = &task->step->filter;
  const int32_t top = y - filter->vertical.count / 2;
  double sum = 0;
  for (int32_t k = 0; k < filter->vertical.count; k++) {
    const float value = al_sample(task, &filter->border, top + k, x, channel);
    sum = al_add_product(sum, filter->vertical.weights[k], value, is_ordered(task->step));
  }
  return sum;
}

static double sum_along(const al_step *step, const double *columns) {
  const al_taps *taps = &step->filter.horizontal;
  double sum = 0;
  for (int32_t k = 0; k < taps->count; k++) {
    sum = al_add_product(sum, taps->weights[k], columns[k], is_ordered(step));
  }
  return sum;
}

static void run(const al_task *task) {
  const al_filter *filter = &task->step->filter;
  const al_operand *output = &task->step->outputs[0];
  double *columns = task->scratch;
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    void *target = al_row(&task->outputs[0], y);
    for (int32_t c = 0; c < al_channels(output); c++) {
      for (int32_t x = 0; x < padded_width(task->step); x++) {
        columns[x] = sum_column(task, y, x - filter->horizontal.count / 2, c);
      }
      for (int32_t x = 0; x < al_width(output); x++) {
        double sum = sum_along(task->step, columns + x);
        if (output->dtype != AL_FLOAT32) sum = floor(sum / (1 << filter->shift) + 0.5);
        al_write_element(output->dtype, target, x * al_channels(output) + c, (float)sum);
      }
    }
  }
}

const al_kernel al_reference_filter[] = {
    AL_KERNEL("filter_u8", al_is_u8, needs, NULL, run),
    AL_KERNEL("filter_u8_i16", al_is_u8_i16, needs, NULL, run),
    AL_KERNEL("filter_f32", al_is_f32, needs, NULL, run),
    {0},
};
