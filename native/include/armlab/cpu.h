// The instruction sets that CPU kernels are written for, and the planning of a step for one.
// Planning runs no kernel, so any machine plans for any set, and all give the same answers.
#pragma once

#include "armlab/primitives.h"

// Within an architecture, a later set includes the earlier ones.
typedef enum {
  AL_ISA_REFERENCE,  // the reference back end's plain loops
  AL_ISA_PORTABLE,   // the SIMD kernels over plain C vectors
  AL_ISA_AVX2,
  AL_ISA_AVX512,
  AL_ISA_AVX512VNNI,
  AL_ISA_NEON,
  AL_ISA_NEONFP16,
  AL_ISA_NEONDOT,
  AL_ISA_NEONI8MM,
  AL_ISA_DSP,     // the Cortex-M4's and M7's. Only an export runs it, or the next
  AL_ISA_HELIUM,  // the Cortex-M55's
  AL_ISA_COUNT,
} al_isa;

// The end of its constant in lower case, such as "neondot".
const char *al_isa_name(al_isa isa);

// Whether this build holds the machine code of `isa` and this processor runs it.
bool al_isa_available(al_isa isa);

// State and scratch are aligned to AL_ALIGNMENT.
typedef struct {
  size_t state_bytes;    // prepared once, and only read by runs
  size_t scratch_bytes;  // for each thread
  int32_t slices;        // how many parts of a row it can compute separately, or 0
  bool pairs_rows;       // it is at its best on ranges that start and end at even rows
  // Its output is one row, and its slices are the rows of its first input. One thread takes them in
  // their order, and the scratch holds the sums so far. In a stream, its turns are of slices.
  bool accumulates;
  uint32_t packed_inputs;  // bit i: input i is packed into the state, and no run reads it
} al_kernel_needs;

typedef struct {
  const char *name;  // primitive and types, such as "filter_u8_i16"
  al_isa isa;        // what it was written for: AL_ISA_REFERENCE if no SIMD kernel takes the step
  int32_t index;     // among that set's kernels of the step's primitive
  al_kernel_needs needs;
} al_kernel_choice;

// Checks all that a kernel relies on, other than where the operands lie in their buffers, and finds
// the best kernel that needs no more than `isa`. The functions below take only such a checked step.
al_status al_choose_kernel(const al_step *step, al_isa isa, al_kernel_choice *choice,
                           al_error *error);

// Writes all of the kernel's state, which holds no address and has one layout for 32 and 64 bits.
// `constants` has the first element of each input, and only the packed ones are read.
void al_prepare_state(const al_step *step, const al_kernel_choice *choice,
                      const void *const *constants, void *state);

// Computes a whole step on this thread, without a plan. `buffers` has the address of each buffer
// that its operands name, and the caller answers for their sizes. The chosen set must be available.
void al_run_step(const al_step *step, const al_kernel_choice *choice, const void *state,
                 void *scratch, void *const *buffers);

// Writes, for each input and then each row of the output, the first input row that it reads and the
// one after the last.
void al_input_windows(const al_step *step, int32_t *windows);
