// A packing problem as the search sees it. Time is cut into sections, one for each largest set of
// blocks that are alive together, so two blocks clash exactly if they share a section.
#pragma once

#include "armlab/packing.h"

// The sections [first, last].
typedef struct {
  int32_t first, last;
} al_sections;

typedef struct {
  int64_t size;    // rounded up to the alignment
  int64_t excess;  // what the rounding added, which may stick out of the arena
  al_sections life;
  int32_t block;  // its index among the caller's blocks
  bool is_twin;   // of the item before it: the same life and bytes
} al_item;

typedef struct {
  int32_t item_count, section_count;
  al_item *items;       // the blocks that are not empty, in order of birth
  int32_t *born_from;   // items[born_from[s]] is the first that is born in section s or later
  int32_t *alive_from;  // section s holds the items alive[alive_from[s] .. alive_from[s + 1])
  int32_t *alive;       // NULL if the problem is too large to search
  int64_t least_bytes;  // what the fullest section needs
  int64_t grain;        // every arena that wastes nothing at its top is a multiple of this
} al_problem;

// False if memory ran out. Free the problem either way.
bool al_problem_init(al_problem *problem, const al_block *blocks, int32_t count, int64_t alignment);
void al_problem_free(al_problem *problem);
