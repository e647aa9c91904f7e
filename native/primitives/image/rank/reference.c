// The rank, one element at a time: collects the window's values and selects among them.

#include "primitives/border.h"
#include "primitives/element.h"
#include "primitives/image/rank/mask.h"
#include "primitives/kernel.h"

static al_kernel_needs needs(const al_step *step) {
  return (al_kernel_needs){.scratch_bytes = (size_t)al_mask_count(step) * sizeof(float)};
}

// Hoare's selection: partitions only the side that holds `index`.
static float select_value(float *values, int32_t count, int32_t index) {
  for (int32_t low = 0, high = count - 1; low < high;) {
    const float pivot = values[index];
    int32_t left = low, right = high;
    while (left <= right) {
      while (values[left] < pivot) left++;
      while (values[right] > pivot) right--;
      if (left > right) break;
      const float moved = values[left];
      values[left++] = values[right];
      values[right--] = moved;
    }
    if (right < index) low = left;
    if (left > index) high = right;
  }
  return values[index];
}

static float rank_window(const al_task *task, int32_t y, int32_t x, int32_t channel) {
  const al_rank *rank = &task->step->rank;
  const int32_t top = y - rank->height / 2, left = x - rank->width / 2;
  float *values = task->scratch;
  int32_t count = 0;
  for (int32_t i = 0; i < rank->height; i++) {
    for (int32_t j = 0; j < rank->width; j++) {
      if (!al_mask(task->step)[i * rank->width + j]) continue;
      const float value = al_sample(task, &rank->border, top + i, left + j, channel);
      values[count++] = isnan(value) ? INFINITY : value;
    }
  }
  return select_value(values, count, rank->index);
}

static void run(const al_task *task) {
  const al_operand *output = &task->step->outputs[0];
  const int32_t channels = al_channels(output);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    for (int32_t i = 0; i < al_row_length(output); i++) {
      const float value = rank_window(task, y, i / channels, i % channels);
      al_write_element(output->dtype, al_row(&task->outputs[0], y), i, value);
    }
  }
}

const al_kernel al_reference_rank[] = {
    AL_KERNEL("rank", al_is_any_step, needs, NULL, run),
    {0},
};
