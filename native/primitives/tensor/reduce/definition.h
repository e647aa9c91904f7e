// Reduce: one value for each channel of each window, which serves pooling and reductions alike.
//
// Output (y, x) covers `height` rows from y * vertical_stride - top, and `width` columns from
// x * horizontal_stride - left. Only the n elements inside the image count; there is at least one.
// - The maximum and minimum keep the type, and are NaN if any element is.
// - Their places are int32 or int64: the first such element, counted along the window's rows.
// - A float32 sum is taken in any order that keeps its error from growing with n, and the mean is
// that sum divided by n.
// - An integer sum is exact, and an output of any integer type keeps its low bits. The mean keeps
//   the type: 8 and 16 bits round half away from zero, and wider types round towards zero.
// - With a `factor`, both are 8- or 16-bit integers of one type. In float32,
//   (sum - n * input_zero_point) * factor is divided by n for a mean and rounded half away from
//   zero. Then output_zero_point is added, and the result saturates.
// - With `pairs`, a minimum or a plain sum of uint8 gives a second result from the same reading:
// the
//   maximum, or the sum of the squares. An output row has all the first results, and then all
//   those.
#pragma once

#include "armlab/base.h"

typedef enum {
  AL_REDUCE_SUM,
  AL_REDUCE_MEAN,
  AL_REDUCE_MAX,
  AL_REDUCE_MIN,
  AL_REDUCE_ARGMAX,
  AL_REDUCE_ARGMIN,
} al_reduction;

typedef struct {
  al_reduction reduction;
  int32_t height, width;
  int32_t vertical_stride, horizontal_stride;
  int32_t top, left;
  float factor;  // 0 for none
  int32_t input_zero_point, output_zero_point;
  bool pairs;
} al_reduce;
