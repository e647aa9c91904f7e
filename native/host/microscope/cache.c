// A line can lie only in the set that its number picks. A set lists its lines by their last use.
#include <string.h>

#include "armlab/microscope.h"

void al_simulate_cache(const int64_t *lines, int64_t count, int64_t sets, int64_t ways,
                       int64_t *tags, bool *missed) {
  for (int64_t i = 0; i < sets * ways; i++) tags[i] = -1;
  for (int64_t i = 0; i < count; i++) {
    int64_t *set = tags + lines[i] % sets * ways, way = 0;
    while (way < ways - 1 && set[way] != lines[i] && set[way] >= 0) way++;
    missed[i] = set[way] != lines[i];
    memmove(set + 1, set, (size_t)way * sizeof *set);
    set[0] = lines[i];
  }
}
