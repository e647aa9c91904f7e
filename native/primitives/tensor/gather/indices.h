// How a gather reads its indices.
#pragma once

#include "primitives/kernel.h"

// The input row that a gather copies to output row `y`. No index can lead outside the input.
static inline int32_t al_gathered_row(const al_task *task, int32_t y) {
  const al_operand *indices = &task->step->inputs[1];
  const void *given = al_row(&task->inputs[1], y);
  int64_t row = 0;
  for (ptrdiff_t k = 0; k < al_row_length(indices); k++) {
    const int64_t length = task->step->gather.lengths[k];
    int64_t index =
        indices->dtype == AL_INT32 ? ((const int32_t *)given)[k] : ((const int64_t *)given)[k];
    if (index < 0) index += length;
    row = row * length + (index < 0 ? 0 : index >= length ? length - 1 : index);
  }
  return (int32_t)row;
}
