#pragma once

#include "primitives/kernel.h"

// Runs a step's kernel for `isa` and the reference kernel on the same random rows.
// Returns NULL if they agree and no stray byte was written, and otherwise what went wrong.
const char *compare_with_reference(const al_step *step, al_isa isa);

// Packed rows, which suit the step. The caller frees each `base`.
void make_random_inputs(const al_step *step, al_rows *inputs);

// The bytes from the start of such a row to its first element.
ptrdiff_t first_in_row(const al_operand *operand);
