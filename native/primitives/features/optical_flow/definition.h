// Optical flow: Lucas-Kanade steps on one level of a pyramid, in float32.
// Inputs 0 and 1 are that level of the earlier and the later image, uint8 of one channel. Each row
// of input 2 is a point (x, y) of level 0. Each output row is (x, y, found, error), also in level
// 0's pixels; input 3, if there is one, is the output of the level above and gives the first guess.
// Only level 0 judges a point. It is lost, which is (-1, -1, 0, 0), if it starts or ends outside
// the image or its window is too flat. The error is the window's mean absolute difference.
#pragma once

#include "armlab/base.h"

enum { AL_MAX_FLOW_WINDOW = 127, AL_MAX_FLOW_LEVEL = 16, AL_MAX_FLOW_ITERATIONS = 100 };
enum { AL_FLOW_EARLIER, AL_FLOW_LATER, AL_FLOW_POINTS, AL_FLOW_GUESSES };  // the inputs

typedef struct {
  int32_t level, window, iterations;
  float epsilon;         // a step no longer than this is the last
  float min_eigenvalue;  // of the window's mean gradient products, for a gradient of Scharr / 1024
} al_optical_flow;
