#pragma once

#include <stdint.h>
// newlib's uses the types of stdint.h without including it.
#include <stdatomic.h>

#include "armlab/image.h"
#include "armlab/trace.h"

// One writer and one reader. Each ring's counters have a cache line to themselves, and the next,
// which a core may fetch with it.
typedef struct {
  _Alignas(AL_ALIGNMENT) atomic_size_t written;
  atomic_size_t read, dropped;
  al_span *spans;
  size_t next;  // the writer's `written % capacity`, without the division
  _Alignas(AL_ALIGNMENT) char apart;
} al_span_ring;

struct al_trace {
  int32_t threads, run;
  size_t capacity;
  al_span_ring rings[];
};

// Adds `span`, ending now, to the ring of `span.thread`, which only that thread may do.
// A run's span closes that run.
uint64_t al_trace_record(al_trace *trace, al_span span);

// The same for a span that has its end already.
void al_trace_add(al_trace *trace, al_span span);

// Counts a span of the running thread as lost, since its times are unknown.
void al_trace_drop(al_trace *trace);

// Adds a span for each turn, which ran from its own tick to the next. Together they last from
// `start_ns` until now, which is returned.
uint64_t al_trace_turns(al_trace *trace, int32_t thread, const al_turn *turns,
                        const uint64_t *ticks, int32_t count, uint64_t start_ns);
