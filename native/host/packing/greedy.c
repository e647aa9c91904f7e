// The one-pass planners of other runtimes, and the test that a layout is sound.
#include <stdlib.h>
#include <string.h>

#include "armlab/packing.h"
#include "runtime/error.h"

// A block's index with the keys that it is sorted by.
typedef struct {
  int64_t first, second;
  int32_t block;
} ranked;

static int compare_ranked(const void *left, const void *right) {
  const ranked *a = left, *b = right;
  if (a->first != b->first) return a->first < b->first ? -1 : 1;
  if (a->second != b->second) return a->second < b->second ? -1 : 1;
  return a->block - b->block;
}

static int64_t round_up(int64_t bytes, int64_t alignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

static bool alive_together(const al_block *a, const al_block *b) {
  return a->start < b->end && b->start < a->end;
}

static bool pack_separate(const al_block *blocks, int32_t count, int64_t alignment,
                          int64_t *offsets) {
  int64_t top = 0;
  for (int32_t i = 0; i < count; i++) {
    offsets[i] = top;
    top += round_up(blocks[i].size, alignment);
  }
  return true;
}

// A blob is as large as its largest tenant, and the blobs lie side by side.
static bool pack_pool(const al_block *blocks, int32_t count, int64_t alignment, int64_t *offsets) {
  enum { DEATH, BIRTH };
  ranked *events = malloc(2 * (size_t)count * sizeof *events);
  int32_t *blob_of = malloc((size_t)count * sizeof *blob_of);
  int32_t *freed = malloc((size_t)count * sizeof *freed);
  int64_t *bounds = calloc((size_t)count + 1, sizeof *bounds);  // sizes, then their running sum
  bool allocated = events && blob_of && freed && bounds;
  if (allocated) {
    for (int32_t i = 0; i < count; i++) {
      events[2 * i] = (ranked){blocks[i].start, BIRTH, i};
      events[2 * i + 1] = (ranked){blocks[i].end, DEATH, i};
    }
    qsort(events, 2 * (size_t)count, sizeof *events, compare_ranked);
    int32_t blobs = 0, freed_count = 0;
    for (int32_t e = 0; e < 2 * count; e++) {
      int32_t i = events[e].block;
      if (events[e].second == DEATH) {
        freed[freed_count++] = blob_of[i];
        continue;
      }
      blob_of[i] = freed_count ? freed[--freed_count] : blobs++;
      int64_t size = round_up(blocks[i].size, alignment);
      if (size > bounds[blob_of[i] + 1]) bounds[blob_of[i] + 1] = size;
    }
    for (int32_t blob = 0; blob < blobs; blob++) bounds[blob + 1] += bounds[blob];
    for (int32_t i = 0; i < count; i++) offsets[i] = bounds[blob_of[i]];
  }
  free(events);
  free(blob_of);
  free(freed);
  free(bounds);
  return allocated;
}

typedef struct {
  al_block block;
  int64_t offset, top;  // the top is aligned
} placed_block;

// The lowest or the smallest gap for `block` among those placed, which are sorted by offset.
static int64_t find_gap(const placed_block *placed, int32_t count, const al_block *block,
                        bool smallest) {
  int64_t cursor = 0, best = -1, best_gap = INT64_MAX;
  for (const placed_block *other = placed; other < placed + count; other++) {
    if (!alive_together(block, &other->block)) continue;
    int64_t gap = other->offset - cursor;
    if (gap >= block->size && gap < best_gap) {
      if (!smallest) return cursor;
      best = cursor;
      best_gap = gap;
    }
    if (other->top > cursor) cursor = other->top;
  }
  return best >= 0 ? best : cursor;
}

static void sort_largest_first(const al_block *blocks, int32_t count, bool whole_run_first,
                               ranked *order) {
  int64_t first_step = INT64_MAX, last_step = INT64_MIN;
  for (int32_t i = 0; i < count; i++) {
    if (blocks[i].start < first_step) first_step = blocks[i].start;
    if (blocks[i].end > last_step) last_step = blocks[i].end;
  }
  for (int32_t i = 0; i < count; i++) {
    bool whole_run = blocks[i].start == first_step && blocks[i].end == last_step;
    int64_t key = whole_run_first && whole_run ? INT64_MIN : -blocks[i].size;
    order[i] = (ranked){key, blocks[i].start, i};
  }
  qsort(order, (size_t)count, sizeof *order, compare_ranked);
}

static bool pack_into_gaps(const al_block *blocks, int32_t count, int64_t alignment, bool best_fit,
                           int64_t *offsets) {
  ranked *order = malloc((size_t)count * sizeof *order);
  placed_block *placed = malloc((size_t)count * sizeof *placed);
  bool allocated = order && placed;
  if (allocated) {
    sort_largest_first(blocks, count, best_fit, order);
    for (int32_t done = 0; done < count; done++) {
      const al_block *block = &blocks[order[done].block];
      int64_t offset = find_gap(placed, done, block, best_fit);
      offsets[order[done].block] = offset;
      int32_t at = done;
      while (at > 0 && placed[at - 1].offset > offset) at--;
      memmove(placed + at + 1, placed + at, (size_t)(done - at) * sizeof *placed);
      placed[at] = (placed_block){*block, offset, offset + round_up(block->size, alignment)};
    }
  }
  free(order);
  free(placed);
  return allocated;
}

al_status al_pack_greedy(al_greedy_rule rule, const al_block *blocks, int32_t count,
                         int64_t alignment, int64_t *offsets, al_error *error) {
  if (count == 0) return AL_OK;
  bool packed;
  if (rule == AL_PACK_SEPARATE) {
    packed = pack_separate(blocks, count, alignment, offsets);
  } else if (rule == AL_PACK_POOL) {
    packed = pack_pool(blocks, count, alignment, offsets);
  } else {
    packed = pack_into_gaps(blocks, count, alignment, rule == AL_PACK_BEST_FIT, offsets);
  }
  if (!packed) return al_fail(error, AL_NO_MEMORY, "no memory to plan %d blocks", count);
  for (int32_t i = 0; i < count; i++) {
    if (blocks[i].size == 0) offsets[i] = 0;
  }
  return AL_OK;
}

bool al_find_overlap(const al_block *blocks, const int64_t *offsets, int32_t count, int32_t *pair) {
  for (int32_t a = 0; a < count; a++) {
    for (int32_t b = a + 1; b < count; b++) {
      if (!alive_together(&blocks[a], &blocks[b])) continue;
      if (blocks[a].size == 0 || blocks[b].size == 0) continue;
      if (offsets[a] < offsets[b] + blocks[b].size && offsets[b] < offsets[a] + blocks[a].size) {
        pair[0] = a;
        pair[1] = b;
        return true;
      }
    }
  }
  return false;
}
