// Warp: each output pixel samples input 0 at a position (x, y), where pixel centres are whole.
// With three inputs, inputs 1 and 2 hold x and y: float32, of one channel and the output's size.
// With one, (x, y) = (s0 / s2, s1 / s2) for si = matrix[i][0] * column + (matrix[i][1] * row +
// matrix[i][2]), each step rounded to float32.
// A position is held within the image for a replicated border, and else within +-AL_WARP_REACH;
// NaN gives the low end. It is then rounded half to even to a multiple of 2^-14.
// Nearest rounds that half up, and moves elements of any type untouched.
// Bilinear splits it into a pixel and the fractions a and b, and weighs the top left, top right,
// bottom left and bottom right neighbours:
// uint8: by 1 - a - b + p, a - p, b - p and p, where p is a * b rounded half up to a multiple of
// 2^-14. The exact sum is rounded half up and saturated.
// float32: by (1 - a)(1 - b), a (1 - b), (1 - a) b and a b, summed in that order with the products
// rounded. A weight of 0 adds nothing.
#pragma once

#include "armlab/base.h"
#include "armlab/border.h"

enum { AL_WARP_BITS = 14, AL_WARP_REACH = 131070, AL_MAX_WARP_SIDE = 65536 };

typedef struct {
  bool bilinear;
  float matrix[3][3];
  al_border border;
} al_warp;
