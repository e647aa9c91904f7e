// What a run did and when. Each thread writes to a ring of its own; one reader drains them.
#pragma once

#include "armlab/base.h"

typedef enum {
  AL_SPAN_RUN,       // a whole call
  AL_SPAN_STEP,      // a step, from its start until its last thread is done
  AL_SPAN_ROWS,      // one thread's work on some of a step's rows
  AL_SPAN_WAIT,      // the host waits for queued work, before a step or (step -1) at the end
  AL_SPAN_KERNEL,    // a device runs a kernel, by its own clock
  AL_SPAN_TRANSFER,  // a device copies from or to the host, likewise
  AL_SPAN_STREAM,    // in place of the spans of a stream's steps; `step` is the first of them
} al_span_kind;

typedef struct {
  uint64_t start_ns, end_ns;
  int32_t kind, step, thread;
  int32_t run;                 // counts the runs that this trace has seen
  int64_t row_begin, row_end;  // counted through all planes
} al_span;

typedef struct al_trace al_trace;

// `capacity` is in spans for each thread.
al_status al_trace_create(int32_t threads, int32_t capacity, al_trace **trace, al_error *error);
void al_trace_destroy(al_trace *trace);

// Moves at most `capacity` spans out of the rings and returns how many. Safe during a run.
size_t al_trace_drain(al_trace *trace, al_span *spans, size_t capacity);

// Spans lost because a ring was full.
uint64_t al_trace_dropped(const al_trace *trace);
