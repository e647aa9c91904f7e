#pragma once

#include "armlab/primitives.h"

// Checks all that a kernel relies on, other than where the operands lie in their buffers.
al_status al_validate_step(const al_step *step, al_error *error);
