#pragma once

#include "armlab/stream.h"
#include "armlab/trace.h"

int32_t al_trace_threads(const al_trace *trace);

// Adds `span`, ending now, to the ring of `span.thread`, which only that thread may do.
// A run's span closes that run.
uint64_t al_trace_record(al_trace *trace, al_span span);

// The same for a span that has its end already.
void al_trace_add(al_trace *trace, al_span span);

// Counts a span of the running thread as lost, since its times are unknown.
void al_trace_drop(al_trace *trace);

// Cheaper than the clock, but in no known unit.
static inline uint64_t al_ticks(void) {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  uint64_t ticks;
  __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#else
  return al_now_ns();
#endif
}

// Adds a span for each turn, which ran from its own tick to the next. Together they last from
// `start_ns` until now, which is returned.
uint64_t al_trace_turns(al_trace *trace, int32_t thread, const al_turn *turns,
                        const uint64_t *ticks, int32_t count, uint64_t start_ns);
