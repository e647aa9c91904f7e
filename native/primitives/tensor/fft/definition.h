// FFT: the discrete Fourier transform of each plane's real matrix, which is first cut, or padded
// with zeros, to R rows of `length` columns. Both are powers of two.
// Each operand is float32 with one row in a plane, so threads share out the planes. As (width,
// channels):
//   input:  (any, any)
//   output: (R, 2 * (length / 2 + 1)), pairs of a real and an imaginary part
#pragma once

#include "armlab/base.h"

enum { AL_MAX_FFT_LENGTH = 1 << 20 };

typedef struct {
  int32_t length;
} al_fft;
