// The executor: runs a list of steps over numbered buffers, whose addresses come with each run.
#pragma once

#include "armlab/cpu.h"
#include "armlab/hook.h"
#include "armlab/kernel_state.h"
#include "armlab/stream.h"

enum { AL_MAX_THREADS = 256 };

// Room in a buffer for the scratch of at most `threads` threads, `pitch` bytes apart.
typedef struct {
  int32_t buffer, threads;
  int64_t offset, pitch;
} al_scratch;

typedef struct {
  bool idle;   // its result is already in place, as after a reshape; the rest is then ignored
  bool waits;  // it needs the work that earlier steps queued to be done
  al_isa isa;  // the most that its kernel may need
  al_step step;
  const void *constants[AL_MAX_INPUTS];  // the first element of each input that is `constant`
  al_hook hook;             // if it has a function, that runs in place of `step`, which is ignored
  al_state_keeper *keeper;  // or NULL
  al_scratch scratch;       // with no threads, the plan has scratch of its own
} al_plan_step;

typedef struct {
  const al_plan_step *steps;
  const int64_t *buffer_bytes;
  int32_t step_count, buffer_count, threads;
  const al_stream *streams;
  int32_t stream_count;
} al_plan_description;

typedef struct al_plan al_plan;

// Checks each step, and that each operand lies inside its buffer, then prepares the kernels.
al_status al_plan_create(const al_plan_description *description, al_plan **plan, al_error *error);
void al_plan_destroy(al_plan *plan);

// The plan's own scratch memory, of all threads together.
size_t al_plan_scratch_bytes(const al_plan *plan);

// The most spans that one thread can record in a run.
int64_t al_plan_spans(const al_plan *plan);

// Runs the steps [first, last) and allocates nothing. `trace` may be NULL. An `interruptible` run
// is cancelled by SIGINT; only Python's main thread asks for that. The runs of one plan share its
// scratch memory, so its caller makes them take turns. No work is left queued when it returns.
// A stream's first step runs all of it, and its other steps add nothing.
al_status al_plan_run(al_plan *plan, const uintptr_t *buffers, int32_t first, int32_t last,
                      al_trace *trace, bool interruptible, al_error *error);

// Takes the turns [first, last) of a stream on this thread, with band b in lane b % lanes.
al_status al_plan_take_turns(al_plan *plan, const uintptr_t *buffers, int32_t stream, int32_t first,
                             int32_t last, al_error *error);

// Makes the run in progress, if any, return AL_CANCELLED after the rows in hand. Any thread.
void al_plan_cancel(al_plan *plan);
