// A rank's mask.
#pragma once

#include "primitives/kernel.h"

static inline const uint8_t *al_mask(const al_step *step) {
  return al_table_at(step, step->rank.mask);
}

static inline int32_t al_mask_count(const al_step *step) {
  int32_t count = 0;
  for (int32_t k = 0; k < step->rank.height * step->rank.width; k++) count += al_mask(step)[k] != 0;
  return count;
}
