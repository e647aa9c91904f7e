// Random valid peaks steps. Its one kernel is compared with itself, which tries its reach
// against the guard pages; the Python tests judge its results.
#include "tests/steps.h"

static void make_step(test_step *test) {
  al_step *step = &test->step;
  step->peaks.radius = random_between(0, 4);
  step->peaks.drops_ties = one_in(2);
  step->peaks.share = one_in(2) ? 0 : random_real(0, 1);
  const int32_t height = random_between(1, 9);
  step->inputs[0] = packed_image(pixel_type(), height, any_width(), 1);
  step->outputs[0] = packed_image(AL_FLOAT32, 1, 3 * random_between(1, 60) + 1, 1);
}

const test_steps peaks_test_steps = {.make = make_step};
