// A plan as al_plan_create leaves it for the executor.
#pragma once

#include <stdatomic.h>

#include "armlab/plan.h"
#include "primitives/kernel.h"

typedef struct {
  al_stream given;
  int32_t *band_ends;  // the turn after each band's last
  int32_t bands;
  bool waits;
} al_prepared_stream;

typedef struct {
  al_step step;
  const al_kernel *kernel;  // NULL for an idle step, or one with a hook
  al_hook hook;
  bool waits;
  void *state;
  al_scratch scratch;
  int64_t rows;    // through all planes
  int64_t bands;   // how many pieces the rows are handed out in
  int32_t slices;  // what the kernel can cut a row into
  int32_t shares;  // how many pieces each band's slices are handed out in
  int32_t threads;
  int32_t row_step;  // what a band's first row is a multiple of
  const al_prepared_stream *stream;
  const al_ring *input_rings[AL_MAX_INPUTS], *output_ring;  // NULL for a whole tensor
} al_prepared_step;

// How many of one thread's pieces of the running step are taken. It has a cache line to itself.
typedef struct {
  _Alignas(AL_ALIGNMENT) atomic_int_fast64_t taken;
} al_piece_queue;

struct al_plan {
  al_prepared_step *steps;
  al_prepared_stream *streams;
  uint8_t *alignments;  // what each buffer's address must be a multiple of
  uint8_t *scratch;
  al_piece_queue *queues;
  size_t scratch_pitch;  // bytes from one thread's scratch to the next
  int32_t step_count, buffer_count, stream_count;
  int32_t threads;  // the most that any step uses
  double work;      // of a whole run, as bytes moved: a rough measure of its length
  atomic_bool cancelled;
};

al_status al_plan_out_of_memory(al_error *error);
