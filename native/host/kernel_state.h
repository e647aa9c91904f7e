#pragma once

#include "armlab/kernel_state.h"
#include "cpu/kernel.h"

// A share of the kept state, or else a newly prepared one; NULL if there is no memory.
// `keeper` may be NULL.
void *al_state_take(al_state_keeper *keeper, const al_kernel *kernel, const al_step *step,
                    size_t bytes);

// Takes what al_state_take returned, or NULL.
void al_state_drop(void *state);
