#pragma once

#include "armlab/kernel_state.h"
#include "primitives/kernel.h"

// A share of the kept state, or else a newly prepared one; NULL if there is no memory.
// `keeper` may be NULL.
void *al_state_take(al_state_keeper *keeper, const al_step *step, const al_kernel_choice *choice,
                    const void *const *constants);

// Takes what al_state_take returned, or NULL.
void al_state_drop(void *state);
