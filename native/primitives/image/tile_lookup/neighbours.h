// The two tiles whose tables a pixel blends, along one axis.
#pragma once

#include "primitives/kernel.h"

typedef struct {
  int32_t first, next;
  float weight;  // of the next
} al_tile_pair;

static inline al_tile_pair al_tiles_around(int32_t position, int32_t side, int32_t tiles) {
  const float place = (float)position * (1 / (float)side) - 0.5f;
  const int32_t first = place < 0 ? -1 : (int32_t)place, last = tiles - 1;
  return (al_tile_pair){first < 0      ? 0
                        : first < last ? first
                                       : last,
                        first < last ? first + 1 : last, place - (float)first};
}

static inline const uint8_t *al_tile_table(const al_task *task, int32_t y, int32_t x) {
  return (const uint8_t *)al_row(&task->inputs[1], y) + 256 * (ptrdiff_t)x;
}
