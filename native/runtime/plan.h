// A plan as the loader leaves it for the executor: an image, and the addresses that it lacks.
#pragma once

#include <stdint.h>
// newlib's uses the types of stdint.h without including it.
#include <stdatomic.h>

#include "armlab/plan.h"
#include "primitives/kernel.h"
#include "runtime/program.h"

// How many of one thread's pieces of the running step are taken. It has a cache line to itself.
typedef struct {
  _Alignas(AL_ALIGNMENT) atomic_int taken;
} al_piece_queue;

struct al_plan {
  al_program_view program;
  const al_hook *hooks;
  const al_kernel **kernels;  // by step
  uintptr_t *buffers;
  al_piece_queue *queues;  // by thread
  uint8_t *scratch;
  int32_t variables_end;  // no buffer from here on is variable
  atomic_bool cancelled;
};

// What a loaded plan occupies. It is the same on every machine, so that an image can state it.
int64_t al_plan_bytes(const al_image *image);

static inline bool al_is_usable(const al_image_buffer *buffer, uintptr_t address) {
  return !buffer->alignment || (address && !(address & (uintptr_t)(buffer->alignment - 1)));
}
