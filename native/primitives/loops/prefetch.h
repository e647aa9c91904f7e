// Asks for bytes before a loop needs them, where the processor would not read far enough ahead.
#pragma once

#include "primitives/loops/tiles.h"

enum { PREFETCH_DISTANCE = 2048 };

// Whether an operand is too large to have stayed in a core's own caches.
static inline bool is_far(const al_operand *image, const al_rows *rows) {
  return !rows->ring_rows && (int64_t)al_row_bytes(image) * al_height(image) > 1 << 20;
}

// Asks for `bytes` that lie `distance` past `p`. They need not exist.
AL_INLINE void prefetch_ahead(const void *p, ptrdiff_t distance, ptrdiff_t bytes) {
#pragma GCC unroll 4
  for (ptrdiff_t i = 0; i < bytes; i += AL_ALIGNMENT)
    __builtin_prefetch((const void *)((uintptr_t)p + (uintptr_t)(distance + i)));
}
