#include "host/packing/problem.h"

#include <stdlib.h>

// Past this many pairs of an item and a section, the lists alone would take over 64 MB.
enum { MAX_ALIVE_ENTRIES = 1 << 24 };

typedef struct {
  int64_t step;
  int32_t is_birth, item;
} event;

static int compare(int64_t a, int64_t b) { return (a > b) - (a < b); }

static int compare_events(const void *left, const void *right) {
  const event *a = left, *b = right;
  return a->step != b->step ? compare(a->step, b->step) : a->is_birth - b->is_birth;
}

// Items with one life are stacked in this order. Most excess comes last, as the top may waste it.
static int compare_shapes(const al_item *a, const al_item *b) {
  if (a->life.first != b->life.first) return a->life.first - b->life.first;
  if (a->life.last != b->life.last) return a->life.last - b->life.last;
  return a->excess != b->excess ? compare(a->excess, b->excess) : compare(b->size, a->size);
}

static int compare_items(const void *left, const void *right) {
  const al_item *a = left, *b = right;
  int order = compare_shapes(a, b);
  return order ? order : a->block - b->block;
}

static int64_t common_divisor(int64_t a, int64_t b) { return b ? common_divisor(b, a % b) : a; }

// A section ends at each death that follows a birth.
static bool cut_into_sections(al_problem *problem, const al_block *blocks) {
  size_t event_count = 2 * (size_t)problem->item_count;
  event *events = malloc((event_count + 1) * sizeof *events);
  if (!events) return false;
  for (int32_t i = 0; i < problem->item_count; i++) {
    const al_block *block = &blocks[problem->items[i].block];
    events[2 * i] = (event){block->start, true, i};
    events[2 * i + 1] = (event){block->end, false, i};
  }
  qsort(events, event_count, sizeof *events, compare_events);
  for (size_t e = 0; e < event_count; e++) {
    al_sections *life = &problem->items[events[e].item].life;
    if (events[e].is_birth) {
      life->first = problem->section_count;
    } else {
      problem->section_count += events[e - 1].is_birth;
      life->last = problem->section_count - 1;
    }
  }
  free(events);
  return true;
}

// Each section holds the survivors of the one before it, and those that are born in it.
static void list_alive(al_problem *problem) {
  int32_t born = 0, listed = 0;
  for (int32_t s = 0; s < problem->section_count; s++) {
    problem->born_from[s] = born;
    problem->alive_from[s] = listed;
    for (int32_t at = s ? problem->alive_from[s - 1] : 0; at < problem->alive_from[s]; at++) {
      int32_t i = problem->alive[at];
      if (problem->items[i].life.last >= s) problem->alive[listed++] = i;
    }
    while (born < problem->item_count && problem->items[born].life.first == s) {
      problem->alive[listed++] = born++;
    }
    int64_t bytes = 0, excess = 0;
    for (int32_t at = problem->alive_from[s]; at < listed; at++) {
      const al_item *item = &problem->items[problem->alive[at]];
      bytes += item->size;
      if (item->excess > excess) excess = item->excess;
    }
    if (bytes - excess > problem->least_bytes) problem->least_bytes = bytes - excess;
  }
  problem->born_from[problem->section_count] = born;
  problem->alive_from[problem->section_count] = listed;
}

bool al_problem_init(al_problem *problem, const al_block *blocks, int32_t count,
                     int64_t alignment) {
  *problem = (al_problem){
      .items = malloc(((size_t)count + 1) * sizeof *problem->items),
      .born_from = malloc(((size_t)count + 1) * sizeof *problem->born_from),
      .alive_from = malloc(((size_t)count + 1) * sizeof *problem->alive_from),
  };
  al_item *items = problem->items;
  if (!items || !problem->born_from || !problem->alive_from) return false;
  for (int32_t b = 0; b < count; b++) {
    int64_t bytes = blocks[b].size, size = (bytes + alignment - 1) / alignment * alignment;
    if (bytes == 0) continue;
    items[problem->item_count++] = (al_item){.size = size, .excess = size - bytes, .block = b};
    problem->grain = common_divisor(common_divisor(problem->grain, size), bytes);
  }
  if (!cut_into_sections(problem, blocks)) return false;
  qsort(items, (size_t)problem->item_count, sizeof *items, compare_items);
  size_t entries = 0;
  for (int32_t i = 0; i < problem->item_count; i++) {
    items[i].is_twin = i > 0 && compare_shapes(&items[i - 1], &items[i]) == 0;
    entries += (size_t)(items[i].life.last - items[i].life.first + 1);
  }
  if (entries > MAX_ALIVE_ENTRIES) return true;
  problem->alive = malloc((entries + 1) * sizeof *problem->alive);
  if (problem->alive) list_alive(problem);
  return problem->alive != NULL;
}

void al_problem_free(al_problem *problem) {
  free(problem->items);
  free(problem->born_from);
  free(problem->alive_from);
  free(problem->alive);
}
