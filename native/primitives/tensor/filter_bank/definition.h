// Filter bank: how strong each band of frequencies is, in each frame of a sound.
// Each operand has one row in a plane, so threads share out the planes. As (width, channels):
//   input:  (1, samples), of float32 or int16
//   output: (frames, bands), of float32
// Frame f has `frame` samples from f * hop on. They are multiplied by the window, padded with zeros
// to `length`, a power of two, and transformed in float32. A band is a weighted sum of the
// magnitudes of neighbouring bins, or of their squares. Only one frame is ever held.
#pragma once

#include "armlab/base.h"

enum { AL_MAX_FRAME_LENGTH = 1 << 16 };

typedef struct {
  int32_t frame, hop, length;
  al_table window;   // a float for each sample of a frame
  al_table roots;    // the real and imaginary part of exp(-2 pi i k / length), up to k = length / 2
  al_table spans;    // two int32 for each band: its first bin, and how many it has
  al_table weights;  // a float for each bin of each band
  bool squares;
} al_filter_bank;
