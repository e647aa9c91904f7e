// A warp's matrix, where it is a tensor.
#pragma once

#include "primitives/kernel.h"

static inline void al_read_warp_matrix(const al_task *task, al_warp *warp) {
  const float *given = al_row(&task->inputs[1], 0);
  for (int i = 0; i < 6; i++) warp->matrix[i / 3][i % 3] = given[i];
}
