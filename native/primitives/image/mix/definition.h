// Mix: each output channel is an offset plus a weighted sum of the pixel's channels, counted
// through all inputs. uint8 -> uint8 scales the weights and the offset by 2^15 and rounds them half
// to even, sums, then rounds half up and saturates. float32 -> float32 sums in float32.
#pragma once

#include "armlab/base.h"

enum { AL_MAX_MIX_CHANNELS = 4 };

typedef struct {
  float weights[AL_MAX_MIX_CHANNELS][AL_MAX_MIX_CHANNELS];  // [output][input], each within +-4
  float offsets[AL_MAX_MIX_CHANNELS];                       // each within +-1024
} al_mix;
