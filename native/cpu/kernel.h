// What the executor asks of a CPU kernel. A kernel computes a range of output rows from the rows
// that it is handed. It allocates nothing, schedules nothing, and touches no byte outside them.
#pragma once

#include "armlab/cpu.h"

typedef struct {
  int32_t begin, end;
} al_range;

// The rows of one plane of an operand: all of them, or the last `ring_rows` in a ring buffer.
typedef struct {
  uint8_t *base;
  ptrdiff_t pitch;
  int32_t ring_rows;  // 0 for a whole plane
} al_rows;

static inline void *al_row(const al_rows *rows, int32_t y) {
  return rows->base + (rows->ring_rows ? y % rows->ring_rows : y) * rows->pitch;
}

// One call of a kernel.
typedef struct {
  const al_step *step;
  const void *state;  // what `prepare` wrote
  void *scratch;      // this thread's alone; holds nothing from earlier calls
  al_rows inputs[AL_MAX_INPUTS];
  al_rows outputs[AL_MAX_OUTPUTS];
  al_range rows;    // the output rows to compute; not empty
  al_range slices;  // the slices of those rows to compute, if the kernel offers any
} al_task;

// Both blocks are aligned to AL_ALIGNMENT.
typedef struct {
  size_t state_bytes, scratch_bytes;
  int32_t slices;   // how many parts of a row it can compute separately, or 0
  bool pairs_rows;  // it is at its best on ranges that start and end at even rows
} al_kernel_needs;

typedef struct {
  const char *name;
  al_primitive primitive;
  bool (*accepts)(const al_step *step);
  al_kernel_needs (*needs)(const al_step *step);      // NULL if it needs nothing
  void (*prepare)(const al_step *step, void *state);  // once; NULL if it has no state
  void (*run)(const al_task *task);
} al_kernel;

// Checks all that a kernel relies on, other than where the operands lie in their buffers, and
// finds the best kernel that needs no more than `*isa`. Sets `*isa` to that kernel's.
al_status al_find_kernel(const al_step *step, al_isa *isa, const al_kernel **kernel,
                         al_error *error);

// The rows of an input that computing the output rows `rows` may read.
al_range al_input_window(const al_step *step, int32_t input, al_range rows);
