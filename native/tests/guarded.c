#include "tests/guarded.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/random.h"

static size_t page_size(void) { return (size_t)sysconf(_SC_PAGESIZE); }
static size_t round_up(size_t n, size_t step) { return (n + step - 1) / step * step; }

static void require(bool succeeded, const char *call) {
  if (succeeded) return;
  perror(call);
  exit(EXIT_FAILURE);
}

static bool all_canaries(const uint8_t *begin, const uint8_t *end) {
  return begin == end ||
         (*begin == CANARY && memcmp(begin, begin + 1, (size_t)(end - begin - 1)) == 0);
}

// Maps `count` blocks at one pitch, each between two guard pages.
static guarded map_blocks(size_t count, size_t size, size_t alignment, bool guard_after) {
  const size_t page = page_size(), usable = round_up(size, page);
  guarded block = {.mapped = count * (usable + page) + page, .size = size};
  block.mapping = mmap(NULL, block.mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(block.mapping != MAP_FAILED, "mmap");
  for (size_t i = 0; i < count && usable; i++) {
    uint8_t *start = block.mapping + page + i * (usable + page);
    require(mprotect(start, usable, PROT_READ | PROT_WRITE) == 0, "mprotect");
    memset(start, CANARY, usable);
  }
  block.bytes = block.mapping + page + (guard_after ? usable - round_up(size, alignment) : 0);
  return block;
}

guarded guarded_allocate(size_t size, size_t alignment, bool guard_after) {
  return map_blocks(1, size, alignment, guard_after);
}

void guarded_free(guarded block) { munmap(block.mapping, block.mapped); }

static bool rest_of_pages_is_intact(const uint8_t *bytes, size_t size) {
  const uintptr_t begin = (uintptr_t)bytes, end = begin + size;
  return all_canaries(bytes - begin % page_size(), bytes) &&
         all_canaries(bytes + size, (const uint8_t *)round_up(end, page_size()));
}

bool guarded_is_intact(guarded block) { return rest_of_pages_is_intact(block.bytes, block.size); }

plane plane_allocate(int32_t row_count, size_t row_bytes, size_t element_size) {
  plane image = {.row_count = row_count, .row_bytes = row_bytes};
  size_t pitch;
  if (one_in(3)) {
    pitch = round_up(row_bytes, page_size()) + page_size();
    image.block = map_blocks((size_t)row_count, row_bytes, element_size, one_in(2));
  } else {
    pitch = row_bytes + (one_in(2) ? 0 : (size_t)random_between(1, 40) * element_size);
    image.block =
        guarded_allocate((size_t)(row_count - 1) * pitch + row_bytes, element_size, one_in(2));
  }
  image.rows = (al_rows){.base = image.block.bytes, .pitch = (ptrdiff_t)pitch};
  if (one_in(4)) {
    image.rows.base += (size_t)(row_count - 1) * pitch;
    image.rows.pitch = -image.rows.pitch;
  }
  return image;
}

bool plane_is_blank(const plane *image) {
  const guarded block = image->block;
  if (block.size != image->row_bytes) {
    return guarded_is_intact(block) && all_canaries(block.bytes, block.bytes + block.size);
  }
  for (int32_t y = 0; y < image->row_count; y++) {
    const uint8_t *row = al_row(&image->rows, y);
    if (!all_canaries(row, row + block.size) || !rest_of_pages_is_intact(row, block.size))
      return false;
  }
  return true;
}
