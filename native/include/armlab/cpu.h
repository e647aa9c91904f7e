// The instruction sets that CPU kernels are compiled for, and the choice of a kernel.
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
  AL_ISA_NEONDOT,
  AL_ISA_NEONI8MM,
  AL_ISA_COUNT,
} al_isa;

// "reference", "portable", "avx2", "avx512", "avx512vnni", "neon", "neondot" or "neoni8mm".
const char *al_isa_name(al_isa isa);

// Whether this build holds kernels for `isa` and this processor runs them.
bool al_isa_available(al_isa isa);

typedef struct {
  const char *name;  // primitive and types, such as "filter_u8_i16"
  al_isa isa;        // what it was compiled for: AL_ISA_REFERENCE if no SIMD kernel takes the step
} al_kernel_choice;

// Checks `step` and names the best kernel for it that needs no more than `isa`.
al_status al_choose_kernel(const al_step *step, al_isa isa, al_kernel_choice *choice,
                           al_error *error);
