// The counters of the core's allocator, by which tests prove "no leak" and "no allocation".
#pragma once

#include "armlab/base.h"

typedef struct {
  uint64_t live_bytes, live_allocations;
  uint64_t total_allocations;  // since the process started
  uint64_t live_records;       // handles, accesses, pools and the like, counted apart from bytes
} al_allocator_counters;

al_allocator_counters al_allocator_read(void);
