// Random valid edge thinning steps.
#include "tests/steps.h"

static void make_step(test_step *test) {
  al_step *step = &test->step;
  const int32_t height = random_between(1, 7), width = any_width();
  const int32_t range = 1 << random_between(0, 29), low = random_between(0, range);
  step->edge_thinning =
      (al_edge_thinning){one_in(2), one_in(2) ? 0 : low, low + random_between(0, range)};
  step->input_count = 2;
  step->inputs[0] = step->inputs[1] = packed_image(AL_INT16, height, width, any_channels());
  step->outputs[0] = packed_image(AL_UINT8, height, width, 1);
}

const test_steps edge_thinning_test_steps = {.make = make_step};
