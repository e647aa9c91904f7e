// Random valid hsv steps.
#include "tests/steps.h"

static void make_step(test_step *test) {
  const int32_t height = random_between(1, 5), width = random_width();
  test->step.inputs[0] = packed_image(AL_UINT8, height, width, random_between(3, 4));
  test->step.outputs[0] = packed_image(AL_UINT8, height, width, 3);
  test->step.hsv.blue_first = one_in(2);
}

const test_steps hsv_test_steps = {.make = make_step};
