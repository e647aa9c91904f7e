// Loads a plan image and runs it. Nothing here allocates or calls the operating system, except
// through native/platform. The `error` of a plan with no hooks may be NULL, to save the stack.
#pragma once

#include "armlab/hook.h"
#include "armlab/image.h"

typedef struct al_plan al_plan;

// All of it must outlive the plan, except the list of segments.
typedef struct {
  const void *image;  // aligned to AL_ALIGNMENT
  size_t image_bytes;
  void *memory;  // aligned likewise, and of the image's `memory_bytes`; it may hold anything
  size_t memory_bytes;
  const uintptr_t *segments;  // by buffer, if `image` is only the program; else NULL
  const al_hook *hooks;       // for the steps that are hooks, in their order
  int32_t hook_count;
} al_plan_source;

// Checks every step, that each operand lies inside its buffer, and that each turn finds its rows.
// The kernels' states are taken on trust. The plan lies in `memory`, and needs no destroying.
al_status al_plan_load(const al_plan_source *source, al_plan **plan, al_error *error);

// Runs the steps [first, last). `buffers` has the address of each variable buffer, by its number,
// and `trace` may be NULL. An `interruptible` run is cancelled by SIGINT; only Python's main thread
// asks for that. The runs of one plan share its memory, so its caller makes them take turns. No
// work is left queued when it returns. A stream's first step runs all of it, and its other steps
// add nothing.
al_status al_plan_run(al_plan *plan, const uintptr_t *buffers, int32_t first, int32_t last,
                      al_trace *trace, bool interruptible, al_error *error);

// A clock that may wrap, such as a microcontroller's count of cycles.
typedef uint32_t al_counter(void);

// Runs all the steps, and adds to each one's entry in `counts` what `counter` advanced by
// meanwhile. A stream on several threads counts as its first step. Neither may be given without the
// other.
al_status al_plan_run_counted(al_plan *plan, const uintptr_t *buffers, al_counter *counter,
                              uint64_t *counts, al_error *error);

// Takes the turns [first, last) of a stream on this thread, with band b in lane b % lanes.
al_status al_plan_take_turns(al_plan *plan, const uintptr_t *buffers, int32_t stream, int32_t first,
                             int32_t last, al_error *error);

// Makes the run in progress, if any, return AL_CANCELLED after the rows in hand. Any thread.
void al_plan_cancel(al_plan *plan);
