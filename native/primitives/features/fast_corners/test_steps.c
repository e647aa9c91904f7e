// Random valid fast corners steps.
#include "tests/steps.h"

static void make_step(test_step *test) {
  const int32_t height = random_between(1, 5), width = any_width(), rim = 2 * AL_FAST_RADIUS;
  test->step.fast_corners.threshold = (uint8_t)random_between(0, one_in(2) ? 5 : UINT8_MAX);
  test->step.inputs[0] = packed_image(AL_UINT8, height + rim, width + rim, 1);
  test->step.outputs[0] = packed_image(AL_UINT8, height, width, 1);
}

const test_steps fast_corners_test_steps = {.make = make_step};
