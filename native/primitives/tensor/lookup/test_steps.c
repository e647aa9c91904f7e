// Random valid lookup steps.
#include "tests/steps.h"

static void make_step(test_step *test) {
  al_step *step = &test->step;
  const al_dtype dtype = one_in(4) ? any_type() : byte_type();
  const int32_t height = random_between(1, 4), width = random_between(1, 200);
  step->input_count = 2;
  step->inputs[0] = packed_image(byte_type(), height, width, 1);
  step->inputs[1] = packed_image(dtype, 1, 256, 1);
  step->outputs[0] = packed_image(dtype, height, width, 1);
}

const test_steps lookup_test_steps = {
    .make = make_step, .moves_bytes = al_is_any_step, .overwrites = 1};
