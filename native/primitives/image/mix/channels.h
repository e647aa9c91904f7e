// The channels that a mix reads.
#pragma once

#include "primitives/kernel.h"

// The channels of all the inputs of a mix.
static inline int32_t al_mixed_channels(const al_step *step) {
  int32_t channels = 0;
  for (int32_t i = 0; i < step->input_count; i++) channels += al_channels(&step->inputs[i]);
  return channels;
}
