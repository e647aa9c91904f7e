// The queues that a run has left work in, and the one that it is inside.
#pragma once

#include "armlab/hook.h"

enum { AL_MAX_BUSY_QUEUES = 4 };

typedef struct {
  al_queue *inside, *busy[AL_MAX_BUSY_QUEUES];
  int32_t busy_count;
  double work;  // queued since the last wait
} al_queues;

// Leaves the queue that it is inside for `queue`, which may be NULL.
al_status al_queues_switch(al_queues *queues, al_queue *queue, al_error *error);

// Runs a step's hook, inside its queue.
al_status al_queues_call(al_queues *queues, const al_hook *hook, const al_call *call,
                         al_error *error);

// Waits for all queued work, even if some of it fails. The trace shows the wait before `step`.
al_status al_queues_finish(al_queues *queues, al_trace *trace, int32_t step, al_error *error);
