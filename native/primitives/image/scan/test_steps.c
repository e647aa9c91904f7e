// Random valid scan steps.
#include "tests/steps.h"

static void make_step(test_step *test) {
  const al_dtype dtype = one_in(4) ? AL_INT32 : pixel_type();
  const int32_t height = random_between(1, 24), width = any_width(), channels = any_channels();
  test->step.inputs[0] = packed_image(dtype, height, width, channels);
  test->step.outputs[0] =
      packed_image(dtype == AL_FLOAT32 ? dtype : AL_INT32, height + 1, width + 1, channels);
}

const test_steps scan_test_steps = {.make = make_step};
