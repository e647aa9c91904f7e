// Box: the mean of a window of any size, channel by channel, from uint8 to uint8. The exact sum is
// divided by the window's area and rounded half up. The window starts height / 2 rows above its
// pixel and width / 2 columns to the left, so an even one reaches further up and left.
#pragma once

#include "armlab/base.h"
#include "armlab/border.h"

enum { AL_MAX_BOX_SIDE = 65535, AL_MAX_BOX_AREA = 1 << 24 };  // so that a sum fits uint32

typedef struct {
  int32_t height, width;
  al_border border;
} al_box;
