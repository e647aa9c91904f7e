// Random valid gather steps.
#include "tests/steps.h"

// The indices are filled like any other input, so most of them are far outside.
static void make_step(test_step *test) {
  al_step *step = &test->step;
  const al_dtype dtype = any_type();
  const int32_t axes = random_between(1, 3), count = random_between(1, 12), width = random_depth();
  int32_t rows = 1;
  for (int k = 0; k < axes; k++) rows *= step->gather.lengths[k] = random_between(1, 4);
  step->input_count = 2;
  step->inputs[0] = packed_image(dtype, rows, width, 1);
  step->inputs[1] = packed_image(one_in(2) ? AL_INT32 : AL_INT64, count, axes, 1);
  step->outputs[0] = packed_image(dtype, count, width, 1);
}

const test_steps gather_test_steps = {.make = make_step, .moves_bytes = al_is_any_step};
