// Gives a trace its memory.
#include "runtime/trace.h"

#include <string.h>

#include "host/allocator.h"
#include "runtime/error.h"

al_status al_trace_create(int32_t threads, int32_t capacity, al_trace **trace, al_error *error) {
  if (threads < 1 || threads > AL_MAX_THREADS || capacity < 1) {
    return al_fail(error, AL_INVALID, "a trace cannot hold %d spans for each of %d threads",
                   capacity, threads);
  }
  size_t header = sizeof(al_trace) + (size_t)threads * sizeof(al_span_ring);
  const size_t bytes = header + (size_t)threads * (size_t)capacity * sizeof(al_span);
  al_trace *made = al_allocate(bytes);
  if (!made) return al_fail(error, AL_NO_MEMORY, "there is no memory left for the trace");
  memset(made, 0, bytes);  // so that no page fault falls into a span
  made->threads = threads;
  made->capacity = (size_t)capacity;
  al_span *spans = (al_span *)((char *)made + header);
  for (int32_t i = 0; i < threads; i++) made->rings[i].spans = spans + (size_t)i * made->capacity;
  *trace = made;
  return AL_OK;
}

void al_trace_destroy(al_trace *trace) { al_release(trace); }
