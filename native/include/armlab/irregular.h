// Primitives whose work depends on the data or on their own earlier results, so that it cannot be
// divided into rows. They stay on the CPU, as plain C. Each operand is float32 and has one row in a
// plane, so threads share out the planes. The comments give an operand's (width, channels).
#pragma once

#include "armlab/base.h"

// LSTM: the recurrence over T time steps of one sequence in each plane, with U cells and H hidden
// values. The G gates are input, forget, cell and output; a coupled layer has no input gate, and
// uses 1 - forget for it.
//   input 0: (T, G * U), the input's share of each gate
//   input 1: (1, H + U), the hidden and cell values before the first time step
//   input 2: (1, any), one plane for all: the recurrent weights [H][G * U] and biases [G * U], then
//            if the layer has them its peepholes [G - 1][U], its normalisation's gains [G * U], and
//            its projection's weights [U][H] and biases [H]
//   output:  (T, H + U), the hidden and cell values after each time step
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

// FFT: the discrete Fourier transform of each plane's real matrix, which is first cut, or padded
// with zeros, to R rows of `length` columns. Both are powers of two.
//   input:  (any, any)
//   output: (R, 2 * (length / 2 + 1)), pairs of a real and an imaginary part
enum { AL_MAX_FFT_LENGTH = 1 << 20 };

typedef struct {
  int32_t length;
} al_fft;

// Suppress: decodes N boxes against their anchors, and keeps the best that do not overlap a better
// one by more than `iou_threshold`. Of equal scores, the earlier class and box come first.
//   input 0: (N, 4 or more), the centre's y and x, and the logarithms of the height and width
//   input 1: (N, `classes` or one more), scores; an extra first one is the background's
//   input 2: (N, 4), one plane for all: the anchors' y, x, height and width
//   output:  (1, 6 * D + 1) with D = detections * classes_per_box: the boxes as [D][top, left,
//            bottom, right], their classes [D], their scores [D], and how many boxes were kept.
//            The rest is zero.
// If `per_class` is 0, boxes compete by their best class, and each gives `classes_per_box` entries.
// Otherwise each class keeps up to `per_class` boxes of its own, and the best of all these remain.
enum { AL_MAX_DETECTIONS = 1 << 16 };

typedef struct {
  int32_t classes, detections, classes_per_box, per_class;
  float score_threshold, iou_threshold;
  float scales[4];  // what input 0 is divided by
} al_suppress;
