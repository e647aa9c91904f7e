// Random valid select steps.
#include "tests/steps.h"

static void make_step(test_step *test) {
  al_step *step = &test->step;
  const al_dtype dtype = any_type();
  set_images(step, one_in(2) ? AL_BOOL : byte_type(), dtype, random_channels());
  step->input_count = AL_SELECT_INPUTS;
  step->inputs[AL_SELECT_IF_TRUE] = step->inputs[AL_SELECT_IF_FALSE] = step->outputs[0];
  if (one_in(2)) broadcast_inputs(step);
  if (one_in(6)) step->inputs[AL_SELECT_CONDITION] = packed_image(AL_BOOL, 1, 1, 1);
}

// Noise is seldom 0.
static void adjust_input(const al_step *step, int input, void *elements, size_t bytes) {
  (void)step;
  for (size_t i = 0; input == AL_SELECT_CONDITION && i < bytes; i++) {
    if (one_in(2)) ((uint8_t *)elements)[i] = 0;
  }
}

const test_steps select_test_steps = {
    .make = make_step, .adjust_input = adjust_input, .moves_bytes = al_is_any_step};
