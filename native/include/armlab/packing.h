// Memory planning: gives each block an offset in one arena, so that blocks that are alive together
// share no byte. A planner sees only sizes and lifetimes.
#pragma once

#include "armlab/base.h"

// Callers keep to these limits, under which no sum overflows and no greedy planner takes long.
enum { AL_MAX_BLOCKS = 20000, AL_MAX_BLOCK_SIZE_LOG2 = 47 };

// `size` bytes that are alive over the steps [start, end), with start < end.
typedef struct {
  int64_t size, start, end;
} al_block;

typedef enum {
  AL_PACK_SEPARATE,   // no reuse
  AL_PACK_POOL,       // in order of birth, each into the blob freed last, whatever its size
  AL_PACK_FIRST_FIT,  // largest first, each into the lowest gap that fits
  AL_PACK_BEST_FIT,   // whole-run blocks, then largest first, each into the smallest gap that fits
} al_greedy_rule;

// Writes `count` offsets, each a multiple of `alignment`. Empty blocks get offset 0.
al_status al_pack_greedy(al_greedy_rule rule, const al_block *blocks, int32_t count,
                         int64_t alignment, int64_t *offsets, al_error *error);

typedef struct {
  int64_t capacity;    // an arena of this many bytes is good enough
  int64_t work;        // in visits to a block or a section: the same on every machine
  double seconds;      // may be infinite
  bool interruptible;  // stop with AL_CANCELLED at SIGINT; for the main thread only
} al_search_limits;

// Improves the sound layout in `offsets` until it meets a limit or is proven to be the smallest.
al_status al_pack_search(const al_block *blocks, int32_t count, int64_t alignment,
                         const al_search_limits *limits, int64_t *offsets, bool *optimal,
                         al_error *error);

// Whether two blocks that are alive together share a byte; if so, `pair` holds their indices.
bool al_find_overlap(const al_block *blocks, const int64_t *offsets, int32_t count, int32_t *pair);
