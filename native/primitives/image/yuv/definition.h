// YUV: converts colours while it unpacks or packs them, in 16 bits.
// For an output sample of channel o, v[i] is the mean of input channel i over the 1, 2 or 4 pixels
// that share the sample, less 128. A missing channel has v = 0, and a fourth is not read.
//   term[i] = v[i] * weights[o][i] / 128, rounded half up
//   sample = (offsets[o] + term[0] + term[1] + term[2]) / 64, rounded down and saturated
// So a weight of 8192 stands for 1. No weight is -32768, and the magnitudes of an offset and its
// last two weights sum to at most 32767.
#pragma once

#include "armlab/base.h"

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

typedef struct {
  al_yuv_packing input, output;
  int16_t weights[4][3];
  int16_t offsets[4];
  uint8_t lowest_luma;  // a Y of the input below this is read as this
} al_yuv;
