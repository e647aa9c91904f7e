// What a kernel prepares before its first run, such as packed weights. Runs only read it, so plans
// that have the same step can share it.
#pragma once

#include "armlab/base.h"

// Keeps the state of the first step that is given it, for all later ones. Its owner promises that
// they differ only in where their variable operands lie.
typedef struct al_state_keeper al_state_keeper;

al_status al_state_keeper_create(al_state_keeper **keeper, al_error *error);
void al_state_keeper_destroy(al_state_keeper *keeper);  // a plan holds its own share

// The bytes of all the convolutions' states that this process has prepared so far.
uint64_t al_weight_bytes_packed(void);
