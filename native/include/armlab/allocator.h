// The counters of the core's allocator.
#pragma once

#include "armlab/base.h"

typedef struct {
  uint64_t live_bytes, live_allocations;
  uint64_t total_allocations;  // since the process started
} al_allocator_counters;

al_allocator_counters al_allocator_read(void);

// Zeroed bytes aligned to AL_ALIGNMENT, or NULL if there is no memory.
void *al_allocate(size_t bytes);

// Takes what al_allocate returned, or NULL.
void al_release(void *memory);
