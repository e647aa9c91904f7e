// The score of FAST, on uint8 of one channel. The output is smaller by the radius on each
// side. Of 16 pixels on a circle, take the AL_FAST_ARC in a row that are all brighter than the
// centre, or all darker, by the widest margin. The score is that margin less 1 if the margin is
// over `threshold`, and otherwise 0.
#pragma once

#include "armlab/base.h"

enum { AL_FAST_RADIUS = 3, AL_FAST_ARC = 9 };

typedef struct {
  uint8_t threshold;
} al_fast_corners;
