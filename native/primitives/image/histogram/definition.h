// Histogram: input 0, uint8 or float32, is cut into cells from its top left corner. Output pixel
// (y, x) holds the bins of cell (y, x), channel after channel. A cell may reach past the image.
// A value v is in bin k if edges[k] <= v < edges[k + 1], and otherwise in none.
// With one input the bins are int32 counts. A second, float32 and of the same shape, gives each
// element a weight; a bin is then the float32 sum of these, taken along the cell's rows.
#pragma once

#include "armlab/base.h"

enum { AL_MAX_BINS = 65536 };

typedef struct {
  int32_t cell_height, cell_width, bins;
  al_table edges;  // bins + 1 floats, finite, never decreasing
} al_histogram;
