#include "host/tensors/memory_events.h"

#include <string.h>

#include "host/tensors/memory_lock.h"

static al_memory_event ring[AL_MEMORY_EVENT_CAPACITY];
static uint64_t latest;

al_identity al_identity_new(const char *name, const char *backend) {
  al_identity identity = {.id = al_memory_next_id()};
  memcpy(identity.name, name, strnlen(name, sizeof identity.name - 1));
  memcpy(identity.backend, backend, strnlen(backend, sizeof identity.backend - 1));
  return identity;
}

void al_memory_event_emit(al_memory_event_kind kind, const al_identity *subject,
                          const void *address, size_t bytes, const char *detail) {
  al_memory_event *event = &ring[++latest % AL_MEMORY_EVENT_CAPACITY];
  *event = (al_memory_event){.sequence = latest,
                             .time_ns = al_now_ns(),
                             .kind = kind,
                             .handle = subject->id,
                             .address = (uintptr_t)address,
                             .bytes = bytes,
                             .detail = detail};
  memcpy(event->name, subject->name, sizeof event->name);
  memcpy(event->backend, subject->backend, sizeof event->backend);
}

uint64_t al_memory_events_latest(void) {
  al_memory_lock();
  const uint64_t sequence = latest;
  al_memory_unlock();
  return sequence;
}

size_t al_memory_events_read(uint64_t since, al_memory_event *events, size_t capacity) {
  al_memory_lock();
  const uint64_t lost = latest > AL_MEMORY_EVENT_CAPACITY ? latest - AL_MEMORY_EVENT_CAPACITY : 0;
  size_t count = 0;
  for (uint64_t seen = since > lost ? since : lost; seen < latest && count < capacity; seen++) {
    events[count++] = ring[(seen + 1) % AL_MEMORY_EVENT_CAPACITY];
  }
  al_memory_unlock();
  return count;
}
