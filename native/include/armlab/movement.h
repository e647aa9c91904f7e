// The primitives that move elements of any type without looking at them, other than the copy.
#pragma once

#include "armlab/base.h"

// Lookup has no parameters. Input 0 is uint8 or int8, and input 1 is one row of 256 elements of the
// output's type. An element's byte, read as unsigned, picks its entry. An 8-bit output may be the
// very bytes of input 0.

// Pad: the input lies in the output from row `top`, column `left` and channel `front`. Only a
// constant can pad the channels.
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

// Gather: each output row is the row of input 0 that the same row of input 1 names. The rows of
// input 0 are a grid with these `lengths`, and a row of input 1 has an int32 or int64 index for
// each. A negative index counts from the end, and one that is still outside is clamped.
typedef struct {
  int32_t lengths[AL_MAX_RANK];
} al_gather;
