#pragma once

#include "armlab/trace.h"

int32_t al_trace_threads(const al_trace *trace);

// Adds `span`, ending now, to the ring of `span.thread`, which only that thread may do.
// A run's span closes that run.
uint64_t al_trace_record(al_trace *trace, al_span span);

// The same for a span that has its end already.
void al_trace_add(al_trace *trace, al_span span);
