// Peaks: lists the highest peaks of a uint8 or float32 image of one channel.
// A peak is above 0, and no pixel within `radius` rows and columns is higher. Nor is an earlier one
// as high, or with `drops_ties` any. Peaks under `share` of the highest peak are left out.
// The output is one float32 row of 3 n + 1: n pairs (left + x, top + y), n heights, and how many
// are filled. The highest come first, and of equals the earliest. Other pairs are -1, heights 0.
#pragma once

#include "armlab/base.h"

enum { AL_MAX_POINTS = 1 << 20, AL_MAX_PEAK_RADIUS = 64 };

typedef struct {
  int32_t radius;
  bool drops_ties;
  float share;
  int32_t left, top;
} al_peaks;
