// Components: the groups of pixels other than 0 that are joined by their sides or, if `diagonal`,
// by their corners too. Input 0 is uint8 (planes, 1, H, W), so one row is a whole image.
// With one input, the output is int32 of that shape: 0 for the background, and else the number of
// the pixel's component. They count from 1, in the order of their first pixels along the rows.
// With those labels as input 1, the output is int32 (planes, 1, N + 1, AL_COMPONENT_FIELDS). Entry
// i < N describes component i + 1, or is zeros: the top, left, bottom and right of its box, whose
// last two lie outside it; its area; and the mean x and y of its pixels, rounded half up to
// AL_CENTRE_BITS fraction bits. Entry N starts with the highest label, and is otherwise zeros.
#pragma once

#include "armlab/base.h"

enum { AL_COMPONENT_FIELDS = 7, AL_CENTRE_BITS = 15, AL_MAX_COMPONENTS_SIDE = 65536 };

typedef struct {
  bool diagonal;
} al_components;
