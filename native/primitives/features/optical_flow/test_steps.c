// Random valid optical flow steps. Its one kernel is compared with itself, which tries its reach
// against the guard pages; the Python tests judge its results.
#include "tests/steps.h"

static void make_step(test_step *test) {
  al_step *step = &test->step;
  step->optical_flow.level = random_between(0, 2);
  step->optical_flow.window = one_in(30) ? AL_MAX_FLOW_WINDOW : random_between(3, 15);
  step->optical_flow.iterations = random_between(1, 4);
  const int32_t height = random_between(1, 30), points = random_between(1, 5);
  step->input_count = random_between(AL_FLOW_GUESSES, AL_FLOW_GUESSES + 1);
  step->inputs[0] = step->inputs[1] = packed_image(AL_UINT8, height, random_between(1, 50), 1);
  step->inputs[AL_FLOW_POINTS] = packed_image(AL_FLOAT32, points, 2, 1);
  step->inputs[AL_FLOW_GUESSES] = step->outputs[0] = packed_image(AL_FLOAT32, points, 4, 1);
}

// Puts most points in or near the image.
static void adjust_input(const al_step *step, int input, void *elements, size_t bytes) {
  (void)step;
  for (size_t i = 0; input >= AL_FLOW_POINTS && i < bytes / sizeof(float); i++) {
    if (!one_in(8)) ((float *)elements)[i] = random_real(-3, 30);
  }
}

const test_steps optical_flow_test_steps = {.make = make_step, .adjust_input = adjust_input};
