// The histogram and the scan, and the exact arithmetic of each.
#pragma once

#include "armlab/base.h"

// Histogram: input 0, uint8 or float32, is cut into cells from its top left corner. Output pixel
// (y, x) holds the bins of cell (y, x), channel after channel. A cell may reach past the image.
// A value v is in bin k if edges[k] <= v < edges[k + 1], and otherwise in none.
// With one input the bins are int32 counts. A second, float32 and of the same shape, gives each
// element a weight; a bin is then the float32 sum of these, taken along the cell's rows.
enum { AL_MAX_BINS = 65536 };

typedef struct {
  int32_t cell_height, cell_width, bins;
  const float *edges;  // bins + 1, finite, never decreasing
} al_histogram;

// Scan has no parameters. The output has one more row and column than the input, and its (y, x) is
// the sum of the input's rows above y and columns left of x, channel by channel.
// uint8 or int32 -> int32 keeps the sum's low bits. float32 -> float32 sums down each column first,
// and then these sums from left to right.
