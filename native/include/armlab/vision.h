// The primitives of camera pipelines, and the exact arithmetic of each.
#pragma once

#include "armlab/base.h"
#include "armlab/border.h"

// The stencil and the rank look at a centred window, channel by channel. Its sides are odd, and the
// output has the input's shape.
enum { AL_MAX_WINDOW = 63 };

// Stencil: correlation with any window of weights.
// uint8 -> uint8 or int16: the weights are whole numbers within +-32767, whose magnitudes sum to at
// most 2^23. The exact sum is divided by `divisor` (1 to 2^22), rounded half up and saturated.
// float32 -> float32: any finite weights, summed in any order, and the divisor is 1. A weight of 0
// adds nothing, even where it lies on a NaN.
typedef struct {
  int32_t height, width;
  const float *weights;  // row by row
  int32_t divisor;
  al_border border;
} al_stencil;

// Rank: the value at `index` once those under the mask are in ascending order, so 0 erodes and the
// last dilates. Input and output are both uint8 or both float32, where NaN is read as +infinity.
typedef struct {
  int32_t height, width;
  const uint8_t *mask;  // row by row; 0 leaves a pixel out
  int32_t index;
  al_border border;
} al_rank;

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
enum { AL_WARP_BITS = 14, AL_WARP_REACH = 131070, AL_MAX_WARP_SIDE = 65536 };

typedef struct {
  bool bilinear;
  float matrix[3][3];
  al_border border;
} al_warp;

// How the channels of an H x W uint8 image lie in an operand, whose shape is given. All but the
// first hold Y, U and V, with one U and one V for two neighbouring pixels, and need an even W.
typedef enum {
  AL_YUV_PIXELS,  // (H, W, C): 1, 3 or 4 channels for every pixel
  AL_YUV_YUYV,    // (H, W, 2): Y U Y V
  AL_YUV_UYVY,    // (H, W, 2): U Y V Y
  // Two rows share their U and V too, which follow the H rows of Y. H is even.
  AL_YUV_NV12,  // (3 H / 2, W, 1): rows of U V U V
  AL_YUV_NV21,  // (3 H / 2, W, 1): rows of V U V U
  AL_YUV_I420,  // (3 H / 2, W, 1): all U, then all V, each row of W / 2 filling half a row
} al_yuv_packing;

// YUV: converts colours while it unpacks or packs them, in 16 bits.
// For an output sample of channel o, v[i] is the mean of input channel i over the 1, 2 or 4 pixels
// that share the sample, less 128. A missing channel has v = 0, and a fourth is not read.
//   term[i] = v[i] * weights[o][i] / 128, rounded half up
//   sample = (offsets[o] + term[0] + term[1] + term[2]) / 64, rounded down and saturated
// So a weight of 8192 stands for 1. No weight is -32768, and the magnitudes of an offset and its
// last two weights sum to at most 32767.
typedef struct {
  al_yuv_packing input, output;
  int16_t weights[4][3];
  int16_t offsets[4];
  uint8_t lowest_luma;  // a Y of the input below this is read as this
} al_yuv;

// HSV: from uint8 pixels of R, G and B, or B, G and R, to H, S and V. A fourth channel is not read.
// V is the highest of the three, and the spread d is V less the lowest. S is 255 d / V.
// H is 30 (G - B) / d where R is V, else 60 + 30 (B - R) / d where G is, and else
// 120 + 30 (R - G) / d. Both are exact, rounded half to even, and 0 where d is. A negative H then
// gains 180.
enum { AL_HSV_SIXTH = 30 };

typedef struct {
  bool blue_first;
} al_hsv;
