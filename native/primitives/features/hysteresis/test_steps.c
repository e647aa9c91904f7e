// Random valid hysteresis steps. Its one kernel is compared with itself, which tries its reach
// against the guard pages; the Python tests judge its results.
#include "tests/steps.h"

static void make_step(test_step *test) {
  const int32_t height = random_between(1, 12);
  test->step.inputs[0] = test->step.outputs[0] = packed_image(AL_UINT8, 1, height, any_width());
}

// Noise holds next to no marks.
static void adjust_input(const al_step *step, int input, void *elements, size_t bytes) {
  (void)step, (void)input;
  for (size_t i = 0; i < bytes; i++) {
    if (one_in(2)) ((uint8_t *)elements)[i] = one_in(20) ? AL_STRONG_MARK : AL_WEAK_MARK;
  }
}

const test_steps hysteresis_test_steps = {.make = make_step, .adjust_input = adjust_input};
