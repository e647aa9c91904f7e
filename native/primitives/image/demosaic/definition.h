// Demosaic: from a Bayer mosaic of one channel to three, bilinearly. Both are uint8, or uint16.
// Channel 0 lies where a row and a column have the parities `row` and `column`, channel 2 where
// neither has, and channel 1 (green) elsewhere. A pixel keeps its own colour. Each other colour is
// the mean of the 2 or 4 among its eight neighbours that have it, rounded half up.
// A pixel on the image's edge copies the nearest that is not, so each side is at least 3.
#pragma once

#include "armlab/base.h"

typedef struct {
  int32_t row, column;  // each 0 or 1
} al_demosaic;
