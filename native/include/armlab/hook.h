// A step that is no CPU kernel: the executor calls a function, on the thread that runs the plan.
#pragma once

#include "armlab/trace.h"

typedef struct {
  const uintptr_t *buffers;  // the address of each of the image's
  al_trace *trace;           // NULL unless the run is timed
  int32_t step;
} al_call;

// Where steps leave work that goes on after they return. The executor enters a queue for a stretch
// of its steps, and finishes it before a step that `waits` and before the run returns.
typedef struct al_queue al_queue;
struct al_queue {
  al_status (*enter)(al_queue *queue, al_error *error);
  void (*leave)(al_queue *queue);
  al_status (*finish)(al_queue *queue, al_trace *trace, al_error *error);  // while entered
};

typedef struct {
  // A failure ends the run with this status and the message in `error`.
  al_status (*run)(void *data, const al_call *call, al_error *error);
  void *data;
  al_queue *queue;  // NULL if the step is done when `run` returns
  double work;      // as bytes moved: a rough measure of its length
  int32_t spans;    // the most that it records in a trace
} al_hook;
