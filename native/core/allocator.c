// Aligned, zeroed, counted memory.
#include "core/allocator.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
  void *block;
  size_t bytes;
} header;

static atomic_uint_least64_t live_bytes, live_allocations, total_allocations;

void *al_allocate(size_t bytes) {
  const size_t slack = sizeof(header) + AL_ALIGNMENT;
  if (bytes > SIZE_MAX - slack) return NULL;
  // calloc leaves fresh pages untouched, so a large tensor's pages fault once, at their first use.
  char *block = calloc(1, bytes + slack);
  if (!block) return NULL;
  char *memory = block + slack - (uintptr_t)(block + slack) % AL_ALIGNMENT;
  ((header *)memory)[-1] = (header){block, bytes};
  live_bytes += bytes;
  live_allocations++;
  total_allocations++;
  return memory;
}

void al_release(void *memory) {
  if (!memory) return;
  const header found = ((header *)memory)[-1];
  live_bytes -= found.bytes;
  live_allocations--;
  free(found.block);
}

al_allocator_counters al_allocator_read(void) {
  return (al_allocator_counters){live_bytes, live_allocations, total_allocations};
}
