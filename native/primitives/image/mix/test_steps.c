// Random valid mix steps.
#include "tests/steps.h"

// Turns a mix into one that moves channels about, or that narrowly does more.
static void make_picking_mix(al_step *step) {
  const al_operand like = step->inputs[0];
  const bool triples = one_in(3), swaps = triples && one_in(2);
  const int32_t channels = triples ? 3 : random_between(1, AL_MAX_MIX_CHANNELS),
                outputs = triples ? 3 : random_between(1, AL_MAX_MIX_CHANNELS);
  step->input_count = 0;
  for (int32_t left = channels, taken; left; left -= taken) {
    taken = one_in(2) ? left : random_between(1, left);
    step->inputs[step->input_count++] =
        packed_image(like.dtype, al_height(&like), al_width(&like), taken);
  }
  step->outputs[0] = packed_image(like.dtype, al_height(&like), al_width(&like), outputs);
  step->mix = (al_mix){0};
  for (int32_t o = 0; o < outputs; o++) {
    const bool constant = one_in(triples ? 12 : 4);
    if (constant || one_in(20)) step->mix.offsets[o] = (float)random_between(-9, 270);
    if (!constant) step->mix.weights[o][swaps ? 2 - o : random_between(0, channels - 1)] = 1;
    if (one_in(20)) step->mix.weights[o][0] = 1;
  }
}

static void make_step(test_step *test) {
  al_step *step = &test->step;
  const al_dtype dtype = pixel_type();
  const float limit = one_in(5) ? 4 : 1, lowest = one_in(2) ? 0 : -limit;
  set_images(step, dtype, dtype, random_between(one_in(4) ? 1 : 3, AL_MAX_MIX_CHANNELS));
  const int32_t *shape = step->inputs[0].shape;
  step->outputs[0] = packed_image(dtype, shape[1], shape[2], one_in(6) ? random_between(2, 4) : 1);
  for (int o = 0; o < AL_MAX_MIX_CHANNELS; o++) {
    for (int i = 0; i < AL_MAX_MIX_CHANNELS; i++)
      step->mix.weights[o][i] = random_real(lowest, limit);
    step->mix.offsets[o] = one_in(5) ? random_real(-300, 300) : 0;
  }
  if (one_in(2)) make_picking_mix(step);
}

const test_steps mix_test_steps = {.make = make_step};
