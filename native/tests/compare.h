#pragma once

#include "cpu/kernel.h"

// Runs a step's kernel for `isa` and the reference kernel on the same random rows.
// Returns NULL if they agree and no stray byte was written, and otherwise what went wrong.
const char *compare_with_reference(const al_step *step, al_isa isa);
