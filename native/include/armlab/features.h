// The primitives that find edges and corners and follow them. The last three are irregular work,
// which stays on the CPU.
#pragma once

#include "armlab/base.h"

// Ridges: marks the pixels where a gradient is longer than at both neighbours along its direction.
// The inputs are dx and dy, int16 of one shape; the output is uint8 with one channel.
// With a = |dx| and b = |dy|, each held to AL_MAX_GRADIENT, the length is a + b, or a a + b b if
// `squared`, and 0 outside the image. A pixel has the gradient of its first longest channel.
// With t = a * AL_TAN_22_5 / 2^16 rounded down, its length must be
//   if b <= t:        over the left neighbour's, and at least the right one's;
//   if b > t + 2 a:   over the upper neighbour's, and at least the lower one's;
//   otherwise:        over the upper left and lower right, or the other two if the signs differ.
// The mark is then strong for a length over `high` and weak for one over `low`. All others are 0.
enum { AL_MAX_GRADIENT = 13500, AL_TAN_22_5 = 27146, AL_WEAK_MARK = 1, AL_STRONG_MARK = 255 };

typedef struct {
  bool squared;
  int32_t low, high;  // 0 <= low <= high
} al_ridges;

// Arcs: the score of FAST, on uint8 of one channel. The output is smaller by the radius on each
// side. Of 16 pixels on a circle, take the AL_ARC in a row that are all brighter than the centre,
// or all darker, by the widest margin. The score is that margin less 1 if the margin is over
// `threshold`, and otherwise 0.
enum { AL_ARC_RADIUS = 3, AL_ARC = 9 };

typedef struct {
  uint8_t threshold;
} al_arcs;

// Hysteresis has no parameters. Input and output are uint8 (planes, 1, H, W), so one row is a whole
// image. The output is 255 at each strong mark, and at each weak one that a chain of weak marks
// joins to it by sides or corners. All else is 0.

// Collect: lists the highest peaks of a uint8 or float32 image of one channel.
// A peak is above 0, and no pixel within `radius` rows and columns is higher. Nor is an earlier one
// as high, or with `drops_ties` any. Peaks under `share` of the highest peak are left out.
// The output is one float32 row of 3 n + 1: n pairs (left + x, top + y), n heights, and how many
// are filled. The highest come first, and of equals the earliest. Other pairs are -1, heights 0.
enum { AL_MAX_POINTS = 1 << 20, AL_MAX_PEAK_RADIUS = 64 };

typedef struct {
  int32_t radius;
  bool drops_ties;
  float share;
  int32_t left, top;
} al_collect;

// Track: Lucas-Kanade steps on one level of a pyramid, in float32.
// Inputs 0 and 1 are that level of the earlier and the later image, uint8 of one channel. Each row
// of input 2 is a point (x, y) of level 0. Each output row is (x, y, found, error), also in level
// 0's pixels; input 3, if there is one, is the output of the level above and gives the first guess.
// Only level 0 judges a point. It is lost, which is (-1, -1, 0, 0), if it starts or ends outside
// the image or its window is too flat. The error is the window's mean absolute difference.
enum { AL_MAX_TRACK_WINDOW = 127, AL_MAX_TRACK_LEVEL = 16, AL_MAX_TRACK_ITERATIONS = 100 };

typedef struct {
  int32_t level, window, iterations;
  float epsilon;         // a step no longer than this is the last
  float min_eigenvalue;  // of the window's mean gradient products, for a gradient of Scharr / 1024
} al_track;
