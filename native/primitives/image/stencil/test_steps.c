// Random valid stencil steps.
#include "tests/steps.h"

static void make_step(test_step *test) {
  const bool box = one_in(3), real = !box && one_in(3), large = box && one_in(4);
  const bool walked = box && !large && one_in(2);
  const int32_t height = large ? 17 : walked ? 1 + 2 * random_between(1, 2) : random_side();
  const int32_t width = large ? 19 : walked ? height : random_side();
  const int32_t area = height * width, limit = one_in(2) ? 4 : INT16_MAX / (1 + area / 256);
  al_table table;
  float *weights = add_table(test, &table, (size_t)area * sizeof(float));
  for (int32_t k = 0; k < area; k++) {
    weights[k] = box         ? 1
                 : one_in(3) ? 0
                 : real      ? random_real(-1, 1) / (float)area
                             : (float)random_between(-limit, limit);
  }
  const al_dtype from = real ? AL_FLOAT32 : AL_UINT8;
  set_window_images(&test->step, from, !real && !box && one_in(2) ? AL_INT16 : from, area);
  if (walked && one_in(2)) set_walked_images(&test->step, AL_UINT8);
  const int32_t divisor = box ? area : real ? 1 : one_in(9) ? 7 : 1 << random_between(0, 18);
  test->step.stencil = (al_stencil){height, width, table, divisor, random_border(from), one_in(2)};
}

static int32_t reordered_sums(const al_step *step) { return !step->stencil.ordered; }

const test_steps stencil_test_steps = {.make = make_step, .reordered_sums = reordered_sums};
