// GRU: the recurrence over T time steps of one sequence in each plane, with U cells. The gates are
// update, reset and candidate.
// Each operand is float32 with one row in a plane, so threads share out the planes. As (width,
// channels):
//   input 0: (T, 3 * U), the input's share of each gate
//   input 1: (1, U), the hidden values before the first time step
//   input 2: (1, any), one plane for all: the recurrent weights [U][3 * U] and biases [3 * U]
//   output:  (T, U), the hidden values after each time step
#pragma once

#include "armlab/base.h"

typedef struct {
  // Whether the reset gate scales the candidate's recurrent sum, and not the hidden values in it.
  bool reset_after;
} al_gru;
