// Reads that may lie outside the image, and the sums that reference kernels make of them.
#pragma once

#include "primitives/kernel.h"

// The position inside [0, size) that a read at `position` lands on, or -1 for the border's value.
static inline int32_t al_border_position(al_border_mode mode, int32_t position, int32_t size) {
  if (position >= 0 && position < size) return position;
  if (mode == AL_BORDER_CONSTANT) return -1;
  if (mode == AL_BORDER_REPLICATE || size == 1) return position < 0 ? 0 : size - 1;
  const int32_t period = 2 * (size - 1);
  const int32_t phase = (position < 0 ? -position : position) % period;
  return phase < size ? phase : period - phase;
}

// An element of a uint8 or float32 input, at a position that may lie outside the image.
static inline float al_sample(const al_task *task, const al_border *border, int32_t y, int32_t x,
                              int32_t channel) {
  const al_operand *input = &task->step->inputs[0];
  y = al_border_position(border->mode, y, al_height(input));
  x = al_border_position(border->mode, x, al_width(input));
  if (y < 0 || x < 0) return border->value;
  const void *row = al_row(&task->inputs[0], y);
  const int32_t index = x * al_channels(input) + channel;
  return input->dtype == AL_UINT8 ? ((const uint8_t *)row)[index] : ((const float *)row)[index];
}

// One term of a reference's sum: exact enough in double, or rounded as an ordered float32 sum is.
static inline double al_add_product(double sum, float weight, double value, bool ordered) {
  if (weight == 0) return sum;
  return ordered ? (float)sum + weight * (float)value : sum + weight * value;
}
