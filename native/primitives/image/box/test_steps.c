// Random valid box steps.
#include "tests/steps.h"

static void make_step(test_step *test) {
  const int32_t height = random_between(1, one_in(4) ? 150 : 8),
                width = random_between(1, one_in(4) ? 300 : 12);
  set_window_images(&test->step, AL_UINT8, AL_UINT8, height * height);
  test->step.box = (al_box){height, width, random_border(AL_UINT8)};
}

const test_steps box_test_steps = {.make = make_step};
