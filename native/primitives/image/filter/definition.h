// Separable filter: correlation with the outer product of two odd, centred tap lists, channel by
// channel. The output has the input's shape.
// uint8 -> uint8 or int16: the taps are whole numbers whose magnitudes sum to at most 256 on each
// axis; the exact sum is divided by 2^shift, rounded half up and saturated.
// float32 -> float32: any finite taps, summed in any order, and shift is 0. A tap of 0 adds
// nothing, even where it lies on a NaN.
// An `ordered` float32 filter has the same bits everywhere: it sums down each column and then along
// those sums, each over ascending taps in float32, with the products rounded.
#pragma once

#include "armlab/base.h"
#include "armlab/border.h"

enum { AL_MAX_TAPS = 63 };

typedef struct {
  int32_t count;
  float weights[AL_MAX_TAPS];
} al_taps;

typedef struct {
  al_taps vertical, horizontal;
  int32_t shift;
  al_border border;
  bool ordered;
} al_filter;
