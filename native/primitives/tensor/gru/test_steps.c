// Random valid gru steps. Its one kernel is compared with itself, which tries its reach against
// the guard pages; the Python tests judge its results.
#include "tests/steps.h"

static void make_step(test_step *test) {
  al_step *step = &test->step;
  const int32_t cells = random_between(1, 9), times = random_between(1, 4);
  step->gru.reset_after = one_in(2);
  step->input_count = 3;
  step->inputs[0] = float_matrix(times, 3 * cells);
  step->inputs[1] = float_matrix(1, cells);
  step->inputs[2] = float_matrix(1, (cells + 1) * 3 * cells);
  step->outputs[0] = float_matrix(times, cells);
}

const test_steps gru_test_steps = {.make = make_step};
