// Reduce, one output element at a time.
#include "primitives/element.h"
#include "primitives/kernel.h"
#include "primitives/tensor/reduce/windows.h"

// An element or a sum of them. Only the member that suits the input's type is used.
typedef struct {
  double real;
  int64_t whole;
} number;

static number read_number(al_dtype dtype, const void *row, ptrdiff_t index) {
  if (dtype == AL_FLOAT32) return (number){.real = ((const float *)row)[index]};
  return (number){.whole = al_read_integer(dtype, row, index)};
}

static bool beats(al_reduction reduction, number value, number best) {
  if (isnan(value.real)) return !isnan(best.real);
  if (reduction == AL_REDUCE_MAX || reduction == AL_REDUCE_ARGMAX)
    return value.real > best.real || value.whole > best.whole;
  return value.real < best.real || value.whole < best.whole;
}

static void write_sum(const al_step *step, number sum, int64_t count, void *row, ptrdiff_t index) {
  const al_reduce *reduce = &step->reduce;
  const al_dtype dtype = step->outputs[0].dtype;
  const int64_t divisor = reduce->reduction == AL_REDUCE_MEAN ? count : 1;
  if (dtype == AL_FLOAT32) {
    al_write_element(dtype, row, index, (float)sum.real / (float)divisor);
  } else if (reduce->factor != 0) {
    const float centred = (float)(sum.whole - count * reduce->input_zero_point);
    const float rounded = roundf(centred * reduce->factor / (float)divisor);
    al_write_element(dtype, row, index, rounded + (float)reduce->output_zero_point);
  } else {
    const int64_t half = al_dtype_size(dtype) <= 2 ? divisor / 2 : 0;
    al_write_low_bits(dtype, row, index, (sum.whole + (sum.whole < 0 ? -half : half)) / divisor);
  }
}

static void reduce_window(const al_task *task, int32_t y, int32_t x, int32_t channel) {
  const al_step *step = task->step;
  const al_operand *input = &step->inputs[0], *output = &step->outputs[0];
  const bool is_second = x >= al_windows_across(step);
  const al_reduction given = step->reduce.reduction,
                     reduction = is_second && given == AL_REDUCE_MIN ? AL_REDUCE_MAX : given;
  const al_range rows = al_reduced_rows(step, y),
                 columns = al_reduced_columns(step, x % al_windows_across(step));
  number kept = {0};
  int64_t count = 0, place = 0;
  for (int32_t row = rows.begin; row < rows.end; row++) {
    const void *source = al_row(&task->inputs[0], row);
    for (int32_t column = columns.begin; column < columns.end; column++, count++) {
      const number value = read_number(input->dtype, source, column * al_channels(input) + channel);
      if (al_sums(reduction)) {
        const int64_t term = is_second ? value.whole * value.whole : value.whole;
        kept = (number){kept.real + value.real, kept.whole + term};
      } else if (count == 0 || beats(reduction, value, kept)) {
        kept = value;
        place = count;
      }
    }
  }
  void *target = al_row(&task->outputs[0], y);
  const int32_t index = x * al_channels(output) + channel;
  if (al_sums(reduction)) {
    write_sum(step, kept, count, target, index);
  } else if (output->dtype == AL_FLOAT32) {
    al_write_element(output->dtype, target, index, (float)kept.real);
  } else {
    al_write_low_bits(output->dtype, target, index, al_finds_index(reduction) ? place : kept.whole);
  }
}

static void run(const al_task *task) {
  const al_operand *output = &task->step->outputs[0];
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    for (int32_t x = 0; x < al_width(output); x++) {
      for (int32_t c = 0; c < al_channels(output); c++) reduce_window(task, y, x, c);
    }
  }
}

const al_kernel al_reference_reduce[] = {
    AL_KERNEL("reduce", al_is_any_step, NULL, NULL, run),
    {0},
};
