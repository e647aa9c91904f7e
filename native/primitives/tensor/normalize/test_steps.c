// Random valid normalize steps.
#include "tests/steps.h"

static void make_step(test_step *test) {
  al_step *step = &test->step;
  const int32_t rows = random_between(1, 5), length = random_between(2, 150);
  step->normalize = (al_normalize){one_in(2), one_in(2), one_in(2) ? 1 : 0.0125f, 1e-5f};
  step->input_count = step->normalize.is_softmax ? random_between(1, 2) : 3;
  step->inputs[0] = step->outputs[0] = packed_image(AL_FLOAT32, rows, 1, length);
  for (int i = 1; i < step->input_count; i++)
    step->inputs[i] = packed_image(AL_FLOAT32, one_in(2) ? 1 : rows, 1, length);
}

static int32_t reordered_sums(const al_step *step) { return step->normalize.is_softmax ? 1 : 16; }

const test_steps normalize_test_steps = {
    .make = make_step, .reordered_sums = reordered_sums, .overwrites = 1};
