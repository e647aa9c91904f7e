#include "armlab/block_counter.h"

void al_count_block(void *engine, uint64_t address, uint32_t bytes, al_block_counter *counter) {
  (void)engine;
  if (address == counter->return_address) counter->step = -1;
  const uint32_t hash = ((uint32_t)address + (uint32_t)counter->step * 0x10001u) * 0x9e3779b1u;
  al_block_count *found = counter->counts + ((uint64_t)hash * counter->capacity >> 32);
  while (found->times &&
         (found->address != address || found->bytes != bytes || found->step != counter->step)) {
    if (++found == counter->counts + counter->capacity) found = counter->counts;
  }
  if (!found->times) {
    if ((counter->is_full = counter->used + 1 == counter->capacity)) return;
    *found = (al_block_count){(uint32_t)address, bytes, counter->step, 0};
    counter->used++;
  }
  found->times++;
}
