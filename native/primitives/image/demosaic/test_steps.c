// Random valid demosaic steps.
#include "tests/steps.h"

static void make_step(test_step *test) {
  const al_dtype dtype = one_in(3) ? AL_UINT16 : AL_UINT8;
  const int32_t height = random_between(3, 7), width = 2 + random_width();
  test->step.inputs[0] = packed_image(dtype, height, width, 1);
  test->step.outputs[0] = packed_image(dtype, height, width, 3);
  test->step.demosaic.row = one_in(2);
  test->step.demosaic.column = one_in(2);
}

const test_steps demosaic_test_steps = {.make = make_step};
