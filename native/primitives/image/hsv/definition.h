// HSV: from uint8 pixels of R, G and B, or B, G and R, to H, S and V. A fourth channel is not read.
// V is the highest of the three, and the spread d is V less the lowest. S is 255 d / V.
// H is 30 (G - B) / d where R is V, else 60 + 30 (B - R) / d where G is, and else
// 120 + 30 (R - G) / d. Both are exact, rounded half to even, and 0 where d is. A negative H then
// gains 180.
#pragma once

#include "armlab/base.h"

enum { AL_HSV_SIXTH = 30 };

typedef struct {
  bool blue_first;
} al_hsv;
