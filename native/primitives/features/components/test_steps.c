// Random valid components steps. Its kernels are compared with themselves, which tries their reach
// against the guard pages; the Python tests judge their results.
#include "tests/steps.h"

static void make_step(test_step *test) {
  al_step *step = &test->step;
  const int32_t height = random_between(1, 12), width = any_width();
  step->components.diagonal = one_in(2);
  step->input_count = random_between(1, 2);
  step->inputs[0] = packed_image(AL_UINT8, 1, height, width);
  step->inputs[1] = step->outputs[0] = packed_image(AL_INT32, 1, height, width);
  if (step->input_count == 2)
    step->outputs[0] = packed_image(AL_INT32, 1, random_between(1, 9), AL_COMPONENT_FIELDS);
}

// Noise holds next to no background, and no label that is in range.
static void adjust_input(const al_step *step, int input, void *elements, size_t bytes) {
  (void)step;
  for (size_t i = 0; i < (input ? bytes / 4 : bytes); i++) {
    if (input) ((int32_t *)elements)[i] = random_between(-1, 10);
    if (!input && one_in(2)) ((uint8_t *)elements)[i] = 0;
  }
}

const test_steps components_test_steps = {.make = make_step, .adjust_input = adjust_input};
