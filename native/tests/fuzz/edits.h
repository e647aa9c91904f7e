// Changes to a valid step that leave it valid, or nearly so, far more often than random bytes do.
#pragma once

#include "armlab/primitives.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct {
  uint8_t kind, where, which, value;
} edit;

// The inputs, then the output. Any number names one.
al_operand *any_operand(al_step *step, int32_t number);

// An end of some range, or a neighbour of `now`.
int64_t edge_number(int64_t now, uint8_t choice);

void pack_operand(al_operand *operand);

void edit_step(al_step *step, edit change);

// Gives the edited step a copy of the original's tables, in a block of just their size, which the
// caller frees. `change` may spoil a number.
void *copy_tables(al_step *step, const al_step *original, const edit *change);

bool edits_a_table(edit change);
