// Pad: the input lies in the output from row `top`, column `left` and channel `front`. Only a
// constant can pad the channels.
#pragma once

#include "armlab/base.h"

typedef enum {
  AL_PAD_CONSTANT,   // vvv|abcd
  AL_PAD_REPLICATE,  // aaa|abcd
  AL_PAD_REFLECT,    // dcb|abcd, folding as often as it takes
  AL_PAD_SYMMETRIC,  // cba|abcd, likewise
} al_pad_mode;

typedef struct {
  al_pad_mode mode;
  int32_t top, left, front;
  uint8_t value[8];  // the bytes of one element
} al_pad;
