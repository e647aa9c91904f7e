// What the executor asks of a CPU kernel. A kernel computes a range of output rows from the rows
// that it is handed. It allocates nothing, schedules nothing, and touches no byte outside them.
#pragma once

#include "armlab/cpu.h"
#include "primitives/operands.h"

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

// Whether a range of rows is one run of bytes. Narrow rows are then better taken as one.
static inline bool al_rows_adjoin(const al_rows *rows, ptrdiff_t row_bytes) {
  return !rows->ring_rows && rows->pitch == row_bytes;
}

// One call of a kernel.
typedef struct {
  const al_step *step;
  const void *state;  // what al_prepare_state wrote
  void *scratch;      // this thread's alone; holds nothing from earlier calls
  al_rows inputs[AL_MAX_INPUTS];
  al_rows outputs[AL_MAX_OUTPUTS];
  al_range rows;    // the output rows to compute; not empty
  al_range slices;  // the slices of those rows to compute, if the kernel offers any
} al_task;

// The row that output row `y` reads of an input that may repeat.
static inline const void *al_broadcast_row(const al_task *task, int input, int32_t y) {
  return al_row(&task->inputs[input], al_height(&task->step->inputs[input]) == 1 ? 0 : y);
}

// All but `run` plan a step, perhaps on another machine, so they use no vector. The state that they
// write starts as zeros. It must hold no pointer, size_t or padding, or its bytes would differ from
// one machine to the next. In scratch, a pointer takes AL_POINTER_BYTES everywhere.
typedef struct {
  const char *name;
  bool (*accepts)(const al_step *step);
  al_kernel_needs (*needs)(const al_step *step);      // NULL if it needs nothing
  void (*prepare)(const al_step *step, void *state);  // NULL if there is nothing to write
  // Follows `prepare`, if `needs` named any packed inputs.
  void (*pack)(const al_step *step, const al_rows *inputs, void *state);
  void (*run)(const al_task *task);  // NULL where the build only plans for its set
} al_kernel;

enum { AL_POINTER_BYTES = 8 };

// A set that this machine's compiler cannot generate is compiled with AL_PLAN_ONLY.
#if defined(AL_PLAN_ONLY)
#define AL_RUN(run) NULL
#else
#define AL_RUN(run) run
#endif

#define AL_KERNEL(name, accepts, needs, prepare, run) \
  {name, accepts, needs, prepare, NULL, AL_RUN(run)}

// The kernel that al_choose_kernel named. NULL if there is none, or the build has not its machine
// code. Whether the processor runs that is for al_isa_available to say.
const al_kernel *al_kernel_at(al_isa isa, al_primitive primitive, int32_t index);

// The rows of an input that computing the output rows `rows` may read.
al_range al_input_window(const al_step *step, int32_t input, al_range rows);

// Of a whole step, if they far outnumber its bytes. Otherwise 0.
double al_multiply_adds(const al_step *step);
