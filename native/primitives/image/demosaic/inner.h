// Where a pixel on the edge of a mosaic takes its colours from.
#pragma once

#include "primitives/kernel.h"

static inline int32_t al_off_the_edge(int32_t position, int32_t length) {
  return position < 1 ? 1 : position > length - 2 ? length - 2 : position;
}
