// What has happened to tensor handles and pools: a ring of the latest events, which any number of
// readers follow without consuming it.
#pragma once

#include "armlab/tensor.h"

enum { AL_MEMORY_EVENT_CAPACITY = 4096 };

typedef enum {
  AL_MEMORY_ALLOCATE,
  AL_MEMORY_MANAGE,
  AL_MEMORY_IMPORT,
  AL_MEMORY_MAP,
  AL_MEMORY_UNMAP,
  AL_MEMORY_COPY,
  AL_MEMORY_FREE,
  AL_MEMORY_ACQUIRE,
  AL_MEMORY_RELEASE,
} al_memory_event_kind;

typedef struct {
  uint64_t sequence;  // from 1
  uint64_t time_ns;
  al_memory_event_kind kind;
  uint64_t handle;  // of the tensor, group or pool; never reused
  uint64_t address, bytes;
  char name[AL_NAME_BYTES], backend[AL_LABEL_BYTES];
  const char *detail;  // a string literal
} al_memory_event;

// The sequence number of the latest event, or 0.
uint64_t al_memory_events_latest(void);

// Writes the oldest events after sequence number `since` that the ring still has. Returns how many.
size_t al_memory_events_read(uint64_t since, al_memory_event *events, size_t capacity);
