// Edge thinning, which is Canny's non-maximum suppression.
// It marks the pixels where a gradient is longer than at both neighbours along its direction.
// The inputs are dx and dy, int16 of one shape; the output is uint8 with one channel.
// With a = |dx| and b = |dy|, each held to AL_MAX_GRADIENT, the length is a + b, or a a + b b if
// `squared`, and 0 outside the image. A pixel has the gradient of its first longest channel.
// With t = a * AL_TAN_22_5 / 2^16 rounded down, its length must be
//   if b <= t:        over the left neighbour's, and at least the right one's;
//   if b > t + 2 a:   over the upper neighbour's, and at least the lower one's;
//   otherwise:        over the upper left and lower right, or the other two if the signs differ.
// The mark is then strong for a length over `high` and weak for one over `low`. All others are 0.
#pragma once

#include "armlab/base.h"

enum { AL_MAX_GRADIENT = 13500, AL_TAN_22_5 = 27146, AL_WEAK_MARK = 1, AL_STRONG_MARK = 255 };

typedef struct {
  bool squared;
  int32_t low, high;  // 0 <= low <= high
} al_edge_thinning;
