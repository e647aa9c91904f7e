// Softmax and layer norm, an element at a time.

#include "primitives/kernel.h"
#include "primitives/tensor/elementwise/opcodes.h"

static void softmax(const al_task *task, int32_t y, float *row, ptrdiff_t length) {
  const al_normalize *options = &task->step->normalize;
  const float *source = al_row(&task->inputs[0], y);
  const float *mask = task->step->input_count > 1 ? al_broadcast_row(task, 1, y) : NULL;
  float highest = -INFINITY, total = 0;
  for (ptrdiff_t x = 0; x < length; x++) {
    row[x] = source[x] * options->scale + (mask ? mask[x] : 0);
    highest = al_maximum(highest, row[x]);
  }
  for (ptrdiff_t x = 0; x < length; x++) total += row[x] = al_exp(row[x] - highest);
  for (ptrdiff_t x = 0; x < length; x++)
    row[x] = options->drops_nan && total != total ? 0 : row[x] / total;
}

static void layer_norm(const al_task *task, int32_t y, float *row, ptrdiff_t length) {
  const float *source = al_row(&task->inputs[0], y), *gains = al_broadcast_row(task, 1, y),
              *shifts = al_broadcast_row(task, 2, y);
  float total = 0, squares = 0;
  for (ptrdiff_t x = 0; x < length; x++) total += source[x];
  for (ptrdiff_t x = 0; x < length; x++) {
    row[x] = source[x] - total / (float)length;
    squares += row[x] * row[x];
  }
  const float inverse = 1 / sqrtf(squares / (float)length + task->step->normalize.epsilon);
  for (ptrdiff_t x = 0; x < length; x++) row[x] = row[x] * inverse * gains[x] + shifts[x];
}

static void run(const al_task *task) {
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    (task->step->normalize.is_softmax ? softmax : layer_norm)(task, y, al_row(&task->outputs[0], y),
                                                              al_channels(&task->step->outputs[0]));
  }
}

const al_kernel al_reference_normalize[] = {
    AL_KERNEL("normalize_f32", al_is_any_step, NULL, NULL, run),
    {0},
};
