// Random valid tile lookup steps. The grid may end before the image does, or after it.
#include "tests/steps.h"

static void make_step(test_step *test) {
  al_step *step = &test->step;
  const int32_t height = random_between(1, 9), width = random_width();
  const int32_t down = random_between(1, 4), across = random_between(1, 6);
  step->input_count = 2;
  step->inputs[0] = step->outputs[0] = packed_image(AL_UINT8, height, width, 1);
  step->inputs[1] = packed_image(AL_UINT8, down, across, 256);
  step->tile_lookup.tile_height = random_between(1, 4);
  step->tile_lookup.tile_width = random_between(1, 2 * width / across + 1);
}

const test_steps tile_lookup_test_steps = {.make = make_step};
