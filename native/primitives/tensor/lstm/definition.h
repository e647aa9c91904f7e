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

typedef struct {
  int32_t cells;
  al_lstm_activation activation;
  bool coupled, peepholes, normalized, projected;
  float cell_clip, projection_clip;  // 0 for none
  // A quantised layer's hidden values are multiples of a step, within limits. 0 for a float layer.
  float hidden_step, hidden_low, hidden_high;
} al_lstm;
