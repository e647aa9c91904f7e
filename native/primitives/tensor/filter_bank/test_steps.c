// Random valid filter bank steps. Its one kernel is compared with itself, which tries its reach
// against the guard pages; the Python tests judge its results.
#include "tests/steps.h"

static void add_halves(test_step *test, al_table *table, int32_t count) {
  float *numbers = add_table(test, table, (size_t)count * sizeof(float));
  for (int32_t i = 0; i < count; i++) numbers[i] = 0.5f;
}

static void make_step(test_step *test) {
  al_step *step = &test->step;
  al_filter_bank *bank = &step->filter_bank;
  const int32_t frames = random_between(1, 4), bands = random_between(1, 6);
  bank->length = 1 << random_between(2, 7);
  bank->frame = random_between(1, bank->length);
  bank->hop = random_between(1, 40);
  bank->squares = one_in(2);
  step->inputs[0] =
      packed_image(one_in(2) ? AL_INT16 : AL_FLOAT32, 1, 1, (frames - 1) * bank->hop + bank->frame);
  step->outputs[0] = float_matrix(frames, bands);
  add_halves(test, &bank->window, bank->frame);
  add_halves(test, &bank->roots, bank->length + 2);
  int32_t *span = add_table(test, &bank->spans, 2 * (size_t)bands * sizeof(int32_t)), weights = 0;
  for (int32_t band = 0; band < bands; band++, span += 2) {
    span[0] = random_between(0, bank->length / 2);
    weights += span[1] = random_between(0, bank->length / 2 + 1 - span[0]);
  }
  add_halves(test, &bank->weights, weights);
}

const test_steps filter_bank_test_steps = {.make = make_step};
