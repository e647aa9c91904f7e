// Resize: along each axis, output i is the sum over k < taps of
// weights[i * taps + k] * input[first[i] + k]. `first` never decreases, and may point outside the
// image. An output's weights are not negative and sum to 1; a tap of weight 0 adds nothing, even
// where it lies on a NaN. One tap on both axes moves elements of any type untouched. Otherwise
// input and output are both uint8 (rounded half up) or both float32. Each sum runs over ascending k
// in float32, with the products rounded. The vertical sums are taken first, unless the output is
// taller than the input.
// But uint8 with two taps on each axis is resized in fixed point. Each second weight is rounded
// half to even to a multiple of 2^-15, and the first is what remains of 1. The sums along the rows
// are taken first, and are rounded half up to multiples of 2^-7. The vertical sum of those is
// exact.
#pragma once

#include "armlab/base.h"
#include "armlab/border.h"

enum { AL_RESIZE_WEIGHT_BITS = 15, AL_RESIZE_ROW_BITS = 7 };

typedef struct {
  int32_t taps;
  al_table first, weights;  // int32 and float
} al_resampling;

typedef struct {
  al_resampling vertical, horizontal;
  al_border border;
} al_resize;
