// The core's allocator, and its counters, by which tests prove "no leak" and "no allocation".
#pragma once

#include "armlab/base.h"

// Zeroed bytes, aligned to AL_ALIGNMENT.
al_status al_block_create(size_t bytes, void **block, al_error *error);
void al_block_destroy(void *block);

typedef struct {
  uint64_t live_bytes, live_allocations;
  uint64_t total_allocations;  // since the process started
  uint64_t live_records;       // handles, accesses, pools and the like, counted apart from bytes
} al_allocator_counters;

al_allocator_counters al_allocator_read(void);
