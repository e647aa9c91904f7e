// Random valid pad steps.
#include "tests/steps.h"

static void make_step(test_step *test) {
  al_step *step = &test->step;
  al_pad *pad = &step->pad;
  const al_dtype dtype = any_type();
  const int32_t height = random_between(1, 5), width = random_between(1, 12),
                depth = random_depth();
  pad->mode = one_in(2) ? AL_PAD_CONSTANT : (al_pad_mode)random_between(0, AL_PAD_SYMMETRIC);
  const int32_t most_channels = pad->mode == AL_PAD_CONSTANT && one_in(2) ? 5 : 0;
  pad->top = random_between(0, 7);
  pad->left = random_between(0, 7);
  pad->front = random_between(0, most_channels);
  fill_randomly(pad->value, AL_UINT8, sizeof pad->value, NOISE);
  const int32_t bottom = random_between(0, 7), right = random_between(0, 7);
  step->inputs[0] = packed_image(dtype, height, width, depth);
  step->outputs[0] = packed_image(dtype, pad->top + height + bottom, pad->left + width + right,
                                  pad->front + depth + random_between(0, most_channels));
}

const test_steps pad_test_steps = {.make = make_step, .moves_bytes = al_is_any_step};
