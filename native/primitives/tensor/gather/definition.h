// Gather: each output row is the row of input 0 that the same row of input 1 names. The rows of
// input 0 are a grid with these `lengths`, and a row of input 1 has an int32 or int64 index for
// each. A negative index counts from the end, and one that is still outside is clamped.
#pragma once

#include "armlab/base.h"

typedef struct {
  int32_t lengths[AL_MAX_RANK];
} al_gather;
