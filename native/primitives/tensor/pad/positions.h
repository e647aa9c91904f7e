// Which input element a position of the padded output shows.
#pragma once

#include "primitives/kernel.h"

// The position inside [0, size) that `position` shows, or -1 for the constant.
static inline int32_t al_pad_position(al_pad_mode mode, int32_t position, int32_t size) {
  if (position >= 0 && position < size) return position;
  if (mode == AL_PAD_CONSTANT) return -1;
  if (mode == AL_PAD_REPLICATE || size == 1) return position < 0 ? 0 : size - 1;
  const int64_t repeats_edge = mode == AL_PAD_SYMMETRIC, period = 2 * (size - 1 + repeats_edge);
  const int64_t phase = (position % period + period) % period;
  return (int32_t)(phase < size ? phase : period - phase - repeats_edge);
}
