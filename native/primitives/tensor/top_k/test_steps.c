// Random valid top k steps. Its one kernel is compared with itself, which tries its reach against
// the guard pages; the Python tests judge its results.
#include "tests/steps.h"

static void make_step(test_step *test) {
  al_step *step = &test->step;
  const int32_t length = random_between(1, 40);
  step->top_k.smallest = one_in(2);
  step->inputs[0] = packed_image(one_in(2) ? AL_FLOAT32 : byte_type(), 1, 1, length);
  step->outputs[0] = packed_image(AL_INT32, 1, 1, random_between(1, length));
}

const test_steps top_k_test_steps = {.make = make_step};
