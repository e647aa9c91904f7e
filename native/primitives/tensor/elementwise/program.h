// What the validation and the kernels of an elementwise step ask of its program.
#pragma once

#include "primitives/kernel.h"

static inline const float *al_float_constants(const al_step *step) {
  return al_table_at(step, step->elementwise.constants);
}

static inline const int32_t *al_integer_constants(const al_step *step) {
  return al_table_at(step, step->elementwise.constants);
}

// Whether an elementwise step has float32 registers and no quantised operand.
static inline bool al_is_plain_program(const al_step *step) {
  for (int i = 0; i < step->input_count; i++) {
    if (step->elementwise.input_affines[i].factor != 0) return false;
  }
  return !step->elementwise.is_integer && step->elementwise.output_affine.factor == 0;
}

static inline bool al_is_conversion(const al_step *step) {
  return step->elementwise.instruction_count == 0 && al_is_plain_program(step);
}
