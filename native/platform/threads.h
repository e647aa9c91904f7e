// The process's thread pool. Workers start when first needed, spin briefly after a job, then
// sleep. A forked child abandons them and starts its own.
#pragma once

#include <stdint.h>

typedef void al_job(void *context, int32_t thread);

// Calls `job` on this thread, as thread 0, and offers it to the workers 1 to `threads` - 1.
// A worker that wakes late may miss it, so the job hands out its work through a shared counter.
// Returns once every thread that joined has left. Callers take turns.
void al_threads_run(int32_t threads, al_job *job, void *context);
