// Random valid fft steps. Its one kernel is compared with itself, which tries its reach
// against the guard pages; the Python tests judge its results.
#include "tests/steps.h"

static void make_step(test_step *test) {
  al_step *step = &test->step;
  step->fft.length = 1 << random_between(0, 6);
  const int32_t rows = random_between(1, 9);
  step->inputs[0] = float_matrix(rows, random_between(1, 70));
  step->outputs[0] = float_matrix(1 << random_between(0, 3), 2 * (step->fft.length / 2 + 1));
}

const test_steps fft_test_steps = {.make = make_step};
