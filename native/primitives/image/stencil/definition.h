// Stencil: correlation with any window of weights.
// uint8 -> uint8 or int16: the weights are whole numbers within +-32767, whose magnitudes sum to at
// most 2^23. The exact sum is divided by `divisor` (1 to 2^22), rounded half up and saturated.
// float32 -> float32: any finite weights, summed in any order, and the divisor is 1. A weight of 0
// adds nothing, even where it lies on a NaN. An `ordered` one has the same bits everywhere: it sums
// row by row in float32, with the products rounded.
// The window is centred and has odd sides. Channels are separate, and the output has the input's
// shape.
#pragma once

#include "armlab/base.h"
#include "armlab/border.h"

typedef struct {
  int32_t height, width;
  al_table weights;  // floats, row by row
  int32_t divisor;
  al_border border;
  bool ordered;
} al_stencil;
