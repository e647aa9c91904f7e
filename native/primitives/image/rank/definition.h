// Rank: the value at `index` once those under the mask are in ascending order, so 0 erodes and the
// last dilates. Input and output are both uint8 or both float32, where NaN is read as +infinity.
// The window is centred and has odd sides. Channels are separate, and the output has the input's
// shape.
#pragma once

#include "armlab/base.h"
#include "armlab/border.h"

typedef struct {
  int32_t height, width;
  al_table mask;  // bytes, row by row; 0 leaves a pixel out
  int32_t index;
  al_border border;
} al_rank;
