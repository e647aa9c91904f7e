// What planning and the kernel must agree on.
#pragma once

#include "primitives/tensor/reduce/windows.h"
#include "simd/cortex_m.h"

// Whether the one window has all the rows of one image. The kernel then takes them as they come.
static inline bool is_global(const al_step *step) {
  const al_operand *output = &step->outputs[0];
  const int32_t height = al_height(&step->inputs[0]);
  return output->shape[0] == 1 && al_height(output) == 1 && al_width(output) == 1 && height > 1 &&
         al_reduced_rows(step, 0).end == height;
}
