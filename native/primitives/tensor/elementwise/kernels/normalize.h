// (pixel - mean) / deviation, from uint8 to float32, with constants for up to four channels.
//
// Three vectors hold a whole number of pixels, whatever the channels. So the constants stay in
// registers, three vectors of each, while a run of rows is read once from left to right.
#pragma once

#include "primitives/loops/tiles.h"
#include "primitives/tensor/elementwise/kernels/integer.h"

enum { PATTERN_VECTORS = 3, PATTERN = PATTERN_VECTORS * F32_LANES };

// Whether a register is a constant that repeats within a pattern, and keeps a quotient in the range
// of `f32_divide_by_known`.
static bool is_moderate_constant(const al_step *step, int32_t index, bool may_be_zero) {
  const al_instruction *constant = writer(step, index, AL_OP_CONSTANT);
  if (!constant || constant->b > 4) return false;
  for (int32_t c = 0; c < constant->b; c++) {
    const float size = fabsf(al_float_constants(step)[constant->a + c]);
    if (!(size >= 0x1p-30f && size <= 0x1p30f) && !(may_be_zero && size == 0)) return false;
  }
  return true;
}

static bool is_normalize_u8(const al_step *step) {
  if (!has_form(step, AL_UINT8, AL_FLOAT32, 1, 4)) return false;
  const al_instruction *quotient = result_of(step, AL_OP_DIVIDE);
  const al_instruction *centred = quotient ? writer(step, quotient->a, AL_OP_SUBTRACT) : NULL;
  return centred && centred->a == 0 && is_moderate_constant(step, centred->b, true) &&
         is_moderate_constant(step, quotient->b, false);
}

typedef struct {
  float means[PATTERN], deviations[PATTERN], reciprocals[PATTERN];
} normalize_state;

static al_kernel_needs normalize_needs(const al_step *step) {
  (void)step;
  return (al_kernel_needs){.state_bytes = sizeof(normalize_state)};
}

static void prepare_normalize(const al_step *step, void *memory) {
  normalize_state *state = memory;
  const al_instruction *quotient = result_of(step, AL_OP_DIVIDE),
                       *mean = writer(step, writer(step, quotient->a, AL_OP_SUBTRACT)->b,
                                      AL_OP_CONSTANT),
                       *deviation = writer(step, quotient->b, AL_OP_CONSTANT);
  for (int32_t i = 0; i < PATTERN; i++) {
    state->means[i] = al_float_constants(step)[mean->a + i % mean->b];
    state->deviations[i] = al_float_constants(step)[deviation->a + i % deviation->b];
    state->reciprocals[i] = 1 / state->deviations[i];
  }
}

#define EACH(statement) \
  _Pragma("GCC unroll 6") for (int v = 0; v < 2 * PATTERN_VECTORS; v++) statement

static void run_normalize(const al_task *task) {
  const normalize_state *state = task->state;
  vf32 means[PATTERN_VECTORS], deviations[PATTERN_VECTORS], reciprocals[PATTERN_VECTORS];
  for (int v = 0; v < PATTERN_VECTORS; v++) {
    means[v] = f32_load(state->means + v * F32_LANES);
    deviations[v] = f32_load(state->deviations + v * F32_LANES);
    reciprocals[v] = f32_load(state->reciprocals + v * F32_LANES);
  }
  FOR_EACH_RUN(task) {
    const ptrdiff_t length = rows * al_row_length(&task->step->outputs[0]);
    const uint8_t *source = al_row(&task->inputs[0], y);
    float *target = al_row(&task->outputs[0], y);
    if (length < 2 * PATTERN) {
      for (ptrdiff_t x = 0; x < length; x++)
        target[x] = ((float)source[x] - state->means[x % PATTERN]) / state->deviations[x % PATTERN];
      continue;
    }
    for (ptrdiff_t next = 0; next < length; next += 2 * PATTERN) {
      const ptrdiff_t x =
          smaller(next, length - 2 * PATTERN);  // the last steps back by whole pixels
      vf32 values[2 * PATTERN_VECTORS];
      EACH(values[v] = f32_load_u8(source + x + v * F32_LANES));
      EACH(values[v] = f32_subtract(values[v], means[v % PATTERN_VECTORS]));
      EACH(values[v] = f32_divide_by_known(values[v], deviations[v % PATTERN_VECTORS],
                                           reciprocals[v % PATTERN_VECTORS]));
      EACH(f32_store(target + x + v * F32_LANES, values[v]));
    }
  }
}

#undef EACH
