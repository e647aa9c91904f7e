// Chooses between two tensors of any type, element by element.
//
// Each row is one loop from left to right that loads both candidates and keeps one, so it has no
// branch and the compiler vectorises it. An input that repeats along the row is first written out
// in full in scratch, and stays there for as long as the next rows read the same one.
#include "primitives/loops/tiles.h"

static bool repeats_along_row(const al_step *step, int input) {
  return al_row_length(&step->inputs[input]) != al_row_length(&step->outputs[0]);
}

static size_t full_row_bytes(const al_step *step, int input) {
  if (!repeats_along_row(step, input)) return 0;
  const size_t size = al_dtype_size(step->inputs[input].dtype);
  return aligned(al_row_length(&step->outputs[0]) * (ptrdiff_t)size);
}

static al_kernel_needs needs(const al_step *step) {
  size_t bytes = 0;
  for (int i = 0; i < AL_SELECT_INPUTS; i++) bytes += full_row_bytes(step, i);
  return (al_kernel_needs){.scratch_bytes = bytes};
}

AL_INLINE void repeat_elements(const al_operand *input, const al_operand *output, size_t size,
                               const uint8_t *restrict row, uint8_t *restrict full) {
  const int32_t width = al_width(output), channels = al_channels(output);
  const size_t pixel_step = al_width(input) > 1 ? size * (size_t)al_channels(input) : 0;
  const size_t channel_step = al_channels(input) > 1 ? size : 0;
  for (int32_t x = 0; x < width; x++, row += pixel_step) {
    for (int32_t c = 0; c < channels; c++, full += size)
      memcpy(full, row + (size_t)c * channel_step, size);
  }
}

static void write_out_row(const al_step *step, int index, const void *row, void *full) {
  const al_operand *input = &step->inputs[index], *output = &step->outputs[0];
  const size_t size = al_dtype_size(input->dtype);
  size == 1   ? repeat_elements(input, output, 1, row, full)
  : size == 2 ? repeat_elements(input, output, 2, row, full)
  : size == 4 ? repeat_elements(input, output, 4, row, full)
              : repeat_elements(input, output, 8, row, full);
}

#define DEFINE_SELECT(name, type)                                                        \
  static void name(const void *const *rows, void *restrict target, ptrdiff_t length) {   \
    const uint8_t *condition = rows[AL_SELECT_CONDITION];                                \
    const type *if_true = rows[AL_SELECT_IF_TRUE], *if_false = rows[AL_SELECT_IF_FALSE]; \
    INDEPENDENT for (ptrdiff_t x = 0; x < length; x++) {                                 \
      const type a = if_true[x], b = if_false[x];                                        \
      ((type *)target)[x] = condition[x] ? a : b;                                        \
    }                                                                                    \
  }
DEFINE_SELECT(select_8, uint8_t)
DEFINE_SELECT(select_16, uint16_t)
DEFINE_SELECT(select_32, uint32_t)
DEFINE_SELECT(select_64, uint64_t)

static void run(const al_task *task) {
  const al_step *step = task->step;
  const size_t size = al_dtype_size(step->outputs[0].dtype);
  const void *given[AL_SELECT_INPUTS] = {0}, *rows[AL_SELECT_INPUTS];
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    uint8_t *full = task->scratch;
    for (int i = 0; i < AL_SELECT_INPUTS; i++) {
      const void *row = rows[i] = al_broadcast_row(task, i, y);
      if (!repeats_along_row(step, i)) continue;
      if (row != given[i]) write_out_row(step, i, given[i] = row, full);
      rows[i] = full;
      full += full_row_bytes(step, i);
    }
    (size == 1   ? select_8
     : size == 2 ? select_16
     : size == 4 ? select_32
                 : select_64)(rows, al_row(&task->outputs[0], y), al_row_length(&step->outputs[0]));
  }
}

// One condition for the whole tensor, as when a state starts from its initial value.
static bool has_one_condition(const al_step *step) {
  const al_operand *condition = &step->inputs[AL_SELECT_CONDITION], *output = &step->outputs[0];
  return al_height(condition) == 1 && al_row_length(condition) == 1 &&
         al_same_shape(&step->inputs[AL_SELECT_IF_TRUE], output) &&
         al_same_shape(&step->inputs[AL_SELECT_IF_FALSE], output);
}

static void run_whole(const al_task *task) {
  const bool is_true = *(const uint8_t *)al_row(&task->inputs[AL_SELECT_CONDITION], 0);
  const al_rows *source = &task->inputs[is_true ? AL_SELECT_IF_TRUE : AL_SELECT_IF_FALSE];
  const ptrdiff_t bytes = al_row_bytes(&task->step->outputs[0]);
  const bool adjoin = al_rows_adjoin(source, bytes) && al_rows_adjoin(&task->outputs[0], bytes);
  const int32_t rows = adjoin ? task->rows.end - task->rows.begin : 1;
  for (int32_t y = task->rows.begin; y < task->rows.end; y += rows)
    memmove(al_row(&task->outputs[0], y), al_row(source, y), (size_t)(rows * bytes));
}

const al_kernel AL_KERNELS(select)[] = {
    AL_KERNEL("select_whole", has_one_condition, NULL, NULL, run_whole),
    AL_KERNEL("select", al_is_any_step, needs, NULL, run),
    {0},
};
