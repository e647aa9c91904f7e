// What follows a convolution's saturated bytes: its clamp, its activation and its residual.
#pragma once

#include "primitives/tensor/convolution/cortex_m/layout.h"

static inline void finish_rows(const al_task *task) {
  const al_convolution *convolution = &task->step->convolution;
  const al_affine *affines = convolution->residual.affines;
  const uint8_t *table = al_activation_table(task->step);
  const int32_t length = (int32_t)al_row_length(&task->step->outputs[0]);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    int8_t *row = al_row(&task->outputs[0], y);
    clamp_row(row, length, (int8_t)convolution->low, (int8_t)convolution->high);
    for (int32_t i = 0; table && i < length; i++) row[i] = (int8_t)table[(uint8_t)row[i]];
    if (!al_has_residual(task->step)) continue;
    add_rows(row, al_row(&task->inputs[AL_RESIDUAL], y), row, length, &affines[0], &affines[1],
             &affines[2]);
    // Rounding keeps the order, so the limits of the real sum can be applied to its bytes.
    const float factor = affines[2].factor;
    const int32_t low = round_to_integer(convolution->residual.low * factor),
                  high = round_to_integer(convolution->residual.high * factor);
    clamp_row(row, length, shift_to_byte(low, affines[2].zero_point),
              shift_to_byte(high, affines[2].zero_point));
  }
}
