// The pixels that FAST looks at.
#pragma once

#include "primitives/kernel.h"

// FAST's circle, clockwise from the top, as (x, y) from the corner of the square around it.
enum { AL_CIRCLE = 16 };
static const uint8_t al_circle[AL_CIRCLE][2] = {{3, 0}, {4, 0}, {5, 1}, {6, 2}, {6, 3}, {6, 4},
                                                {5, 5}, {4, 6}, {3, 6}, {2, 6}, {1, 5}, {0, 4},
                                                {0, 3}, {0, 2}, {1, 1}, {2, 0}};
