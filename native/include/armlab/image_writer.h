// Turns the compiler's steps into a plan image, for any instruction set.
#pragma once

#include "armlab/hook.h"
#include "armlab/image.h"

typedef struct {
  bool idle;   // its result is already in place; the rest is then ignored
  bool waits;  // it needs the work that earlier steps queued to be done
  al_isa isa;  // the most that its kernel may need
  al_step step;
  al_hook hook;        // if it has a function, a hook runs in place of `step`, which is ignored
  al_scratch scratch;  // with no threads, the plan has scratch of its own
} al_plan_step;

typedef struct {
  int32_t first_step, end_step, lanes;
  const al_ring *rings;
  const al_turn *turns;  // sorted by band, and no band is empty
  int32_t ring_count, turn_count;
} al_stream;

typedef struct {
  const al_plan_step *steps;
  const int64_t *buffer_bytes;
  int32_t step_count, buffer_count, threads;
  const al_stream *streams;
  int32_t stream_count;
  const uintptr_t *constants;  // for each buffer, its bytes if they never change, or 0. Or NULL.
  int32_t margin;  // unused bytes after each step's tables and state, for a test to guard
} al_plan_description;

// Chooses the kernels, divides their work among the threads, and writes and checks the program.
// Its buffers are those of the description, and then one for each step that packs weights.
al_status al_image_write(const al_plan_description *description, al_image **image, al_error *error);
void al_image_destroy(al_image *image);

// Prepares a step's state in aligned memory. The writer has done so for each state in the
// program, so this is for the packed segments. `constants` are the description's.
void al_image_prepare_state(const al_image *image, int32_t step, const uintptr_t *constants,
                            void *state);

// The bytes of all the packed segments that this process has prepared so far.
uint64_t al_weight_bytes_packed(void);
