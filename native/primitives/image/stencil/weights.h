// A stencil's weights.
#pragma once

#include "primitives/kernel.h"

static inline const float *al_stencil_weights(const al_step *step) {
  return al_table_at(step, step->stencil.weights);
}
