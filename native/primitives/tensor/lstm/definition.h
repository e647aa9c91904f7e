// LSTM: the recurrence over T time steps of one sequence in each plane, with U cells and H hidden
// values. The G gates are input, forget, cell and output; a coupled layer has no input gate, and
// uses 1 - forget for it.
// Each operand is float32 with one row in a plane, so threads share out the planes. As (width,
// channels):
//   input 0: (T, G * U), the input's share of each gate
//   input 1: (1, H + U), the hidden and cell values before the first time step
//   input 2: (1, any), one plane for all: the recurrent weights [H][G * U] and biases [G * U], then
//            if the layer has them its peepholes [G - 1][U], its normalisation's gains [G * U], and
//            its projection's weights [U][H] and biases [H]
//   output:  (T, H + U), the hidden and cell values after each time step
#pragma once

#include "armlab/base.h"

typedef enum {
  AL_LSTM_NONE,
  AL_LSTM_RELU,
  AL_LSTM_RELU_N1_TO_1,
  AL_LSTM_RELU6,
  AL_LSTM_TANH,
} al_lstm_activation;

// Where a quantised layer holds integers, values are rounded to multiples of a step, and clamped.
typedef struct {
  float step, low, high;  // a step of 0 leaves them as they are
} al_lstm_levels;

typedef struct {
  int32_t cells;
  al_lstm_activation activation;
  bool coupled, peepholes, normalized, projected;
  float cell_clip, projection_clip;  // 0 for none
  al_lstm_levels gates[4];  // of each of the G gates' sums, after each term that is added to them
  al_lstm_levels gated;     // of the output gate times the activated cell, before any projection
  al_lstm_levels hidden;
} al_lstm;
