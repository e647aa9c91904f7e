// Aligned, zeroed, counted memory.
#include "host/allocator.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "runtime/error.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, bytes) ((void)0)
#endif

// Lies just before the bytes that are handed out.
typedef struct {
  void *block;
  size_t bytes;
} header;

enum { SLACK = sizeof(header) + AL_ALIGNMENT, HUGE_PAGE = 2 << 20 };

static atomic_uint_least64_t live_bytes, live_allocations, total_allocations, live_records;

// A huge page takes one fault where small ones take 512.
static void prefer_huge_pages(char *memory, size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (bytes < 2 * HUGE_PAGE) return;
  const size_t skipped = -(uintptr_t)memory % HUGE_PAGE;
  madvise(memory + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#else
  (void)memory, (void)bytes;
#endif
}

void *al_allocate(size_t bytes) {
  if (bytes > SIZE_MAX - SLACK) return NULL;
  // calloc leaves fresh pages untouched, so a large tensor's pages fault once, at their first use.
  char *block = calloc(1, bytes + SLACK);
  if (!block) return NULL;
  // Even with no bytes, the pointer lies inside the block, where a leak checker looks for it.
  const size_t before = SLACK - 1 - (uintptr_t)(block + SLACK - 1) % AL_ALIGNMENT;
  char *memory = block + before;
  ((header *)memory)[-1] = (header){block, bytes};
  ASAN_POISON_MEMORY_REGION(block, before);
  ASAN_POISON_MEMORY_REGION(memory + bytes, SLACK - before);
  prefer_huge_pages(memory, bytes);
  live_bytes += bytes;
  live_allocations++;
  total_allocations++;
  return memory;
}

void al_release(void *memory) {
  if (!memory) return;
  header *found = (header *)memory - 1;
  ASAN_UNPOISON_MEMORY_REGION(found, sizeof *found);
  live_bytes -= found->bytes;
  live_allocations--;
  free(found->block);
}

al_status al_block_create(size_t bytes, void **block, al_error *error) {
  *block = al_allocate(bytes);
  return *block ? AL_OK
                : al_fail(error, AL_NO_MEMORY, "there is no memory left for %zu bytes", bytes);
}

void al_block_destroy(void *block) { al_release(block); }

void *al_record_allocate(size_t bytes) {
  void *record = calloc(1, bytes);
  if (record) live_records++;
  return record;
}

void al_record_release(void *record) {
  if (record) live_records--;
  free(record);
}

al_allocator_counters al_allocator_read(void) {
  return (al_allocator_counters){live_bytes, live_allocations, total_allocations, live_records};
}
