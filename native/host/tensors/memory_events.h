#pragma once

#include "armlab/memory_events.h"

// Who an event is about: a tensor, a group or a pool.
typedef struct {
  uint64_t id;
  char name[AL_NAME_BYTES], backend[AL_LABEL_BYTES];
} al_identity;

// Both need the memory lock. Long names are cut.
al_identity al_identity_new(const char *name, const char *backend);
void al_memory_event_emit(al_memory_event_kind kind, const al_identity *subject,
                          const void *address, size_t bytes, const char *detail);
