// Warp: each output pixel samples input 0 at a position (x, y), where pixel centres are whole.
// With three inputs, inputs 1 and 2 hold x and y: float32, of one channel and the output's size.
// With one, (x, y) = (s0 / s2, s1 / s2) for si = matrix[i][0] * column + (matrix[i][1] * row +
// matrix[i][2]), each step rounded to float32.
// With two, input 1 takes the place of the matrix's first two rows: six floats, as one pixel.
// If it `has_lens`, that (x, y) is a ray, which OpenCV's model of a lens takes to a position. With
// r = x x + y y, each step rounded to float32:
//   g = (1 + r (k1 + r (k2 + r k3))) / (1 + r (k4 + r (k5 + r k6)))
//   x becomes (x g + (p1 + p1) (x y) + p2 (r + 2 (x x)) + r (s1 + r s2)) fx + cx,
//   y becomes (y g + (p2 + p2) (x y) + p1 (r + 2 (y y)) + r (s3 + r s4)) fy + cy,
// and both are rounded half to even to a multiple of 1 / AL_LENS_STEPS, as in OpenCV's maps.
// A position is held within the image for a replicated border, and else within +-AL_WARP_REACH;
// NaN gives the low end. It is then rounded half to even to a multiple of 2^-14.
// Nearest rounds that half up, and moves elements of any type untouched.
// Bilinear splits it into a pixel and the fractions a and b, and weighs the top left, top right,
// bottom left and bottom right neighbours:
// uint8: by 1 - a - b + p, a - p, b - p and p, where p is a * b rounded half up to a multiple of
// 2^-14. The exact sum is rounded half up.
// float32: by (1 - a)(1 - b), a (1 - b), (1 - a) b and a b, summed in that order with the products
// rounded. A weight of 0 adds nothing.
#pragma once

#include "armlab/base.h"
#include "armlab/border.h"

enum { AL_WARP_BITS = 14, AL_WARP_REACH = 131070, AL_MAX_WARP_SIDE = 65536, AL_LENS_STEPS = 32 };

// All but `radial` are for x, and then for y.
typedef struct {
  float radial[2][3];  // k1 to k3, and k4 to k6
  float tangential[2], prism[2][2], focus[2], centre[2];
} al_lens;

typedef struct {
  bool bilinear;
  float matrix[3][3];
  al_border border;
  bool has_lens;
  al_lens lens;
} al_warp;
