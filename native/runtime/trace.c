#include "runtime/trace.h"

#include "platform/libc.h"
#include "platform/platform.h"

uint64_t al_trace_record(al_trace *trace, al_span span) {
  span.end_ns = al_now_ns();
  al_trace_add(trace, span);
  return span.end_ns;
}

// Unless told of PREFETCHW, a compiler for x86 fetches a line only to read it.
static void fetch_for_writing(const char *byte) {
#if defined(__x86_64__)
  __asm__ volatile("prefetchw %0" : : "m"(*byte));
#else
  __builtin_prefetch(byte, 1);
#endif
}

void al_trace_add(al_trace *trace, al_span span) {
  span.run = span.kind == AL_SPAN_RUN ? trace->run++ : trace->run;
  al_span_ring *own = &trace->rings[span.thread];
  size_t written = atomic_load_explicit(&own->written, memory_order_relaxed);
  if (written - atomic_load_explicit(&own->read, memory_order_acquire) == trace->capacity) {
    atomic_fetch_add_explicit(&own->dropped, 1, memory_order_relaxed);
    return;
  }
  own->spans[own->next] = span;
  own->next = own->next + 1 == trace->capacity ? 0 : own->next + 1;
  // The reader's core, or none, has the coming slots, and the kernel in between hides the wait.
  fetch_for_writing((char *)&own->spans[own->next + 1] - 1);
  atomic_store_explicit(&own->written, written + 1, memory_order_release);
}

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

uint64_t al_trace_turns(al_trace *trace, int32_t thread, const al_turn *turns,
                        const uint64_t *ticks, int32_t count, uint64_t start_ns) {
  const uint64_t now = al_now_ns();
  const double length = (double)(now - start_ns),
               pace = length / ((double)(ticks[count] - ticks[0]) + 1);
  al_span span = {.end_ns = start_ns, .kind = AL_SPAN_ROWS, .thread = thread};
  for (int32_t i = 0; i < count; i++) {
    // A thread that moves to another core may find the counter a little behind.
    const double since = (double)(int64_t)(ticks[i + 1] - ticks[0]) * pace;
    span.start_ns = span.end_ns;
    if (since > (double)(span.start_ns - start_ns) && since <= length)
      span.end_ns = start_ns + (uint64_t)since;
    span.step = turns[i].step, span.row_begin = turns[i].row_begin, span.row_end = turns[i].row_end;
    al_trace_add(trace, span);
  }
  return now;
}

size_t al_trace_drain(al_trace *trace, al_span *spans, size_t capacity) {
  size_t count = 0;
  for (int32_t i = 0; i < trace->threads; i++) {
    al_span_ring *source = &trace->rings[i];
    size_t written = atomic_load_explicit(&source->written, memory_order_acquire);
    size_t read = atomic_load_explicit(&source->read, memory_order_relaxed);
    while (read < written && count < capacity) {
      const size_t first = read % trace->capacity;
      const size_t run = least(least(written - read, capacity - count), trace->capacity - first);
      memcpy(spans + count, source->spans + first, run * sizeof *spans);
      count += run, read += run;
    }
    atomic_store_explicit(&source->read, read, memory_order_release);
  }
  return count;
}

void al_trace_drop(al_trace *trace) { atomic_fetch_add(&trace->rings[0].dropped, 1); }

uint64_t al_trace_dropped(const al_trace *trace) {
  uint64_t dropped = 0;
  for (int32_t i = 0; i < trace->threads; i++) dropped += atomic_load(&trace->rings[i].dropped);
  return dropped;
}
