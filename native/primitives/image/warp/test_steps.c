// Random valid warp steps.
#include "tests/steps.h"

// It bends the matrix's positions a little.
static void add_lens(al_warp *warp) {
  warp->has_lens = true;
  for (int axis = 0; axis < 2; axis++) {
    for (int i = 0; i < 3; i++) {
      warp->matrix[axis][i] /= 256;
      warp->lens.radial[axis][i] = random_real(-0.2f, 0.2f);
      warp->lens.prism[axis][i % 2] = random_real(-0.01f, 0.01f);
    }
    warp->lens.tangential[axis] = random_real(-0.01f, 0.01f);
    warp->lens.focus[axis] = 256;
    warp->lens.centre[axis] = random_real(-2, 2);
  }
}

static void make_step(test_step *test) {
  al_step *step = &test->step;
  al_warp *warp = &step->warp;
  warp->bilinear = !one_in(4);
  const al_dtype dtype = warp->bilinear || one_in(2) ? pixel_type() : any_type();
  const int32_t channels = random_channels(), height = random_between(1, 24),
                width = random_width();
  const int32_t rows = random_between(1, 5), columns = random_width();
  step->inputs[0] = packed_image(dtype, height, width, channels);
  step->outputs[0] = packed_image(dtype, rows, columns, channels);
  warp->border = random_border(dtype);
  if (one_in(4)) {
    step->input_count = 3;
    step->inputs[1] = step->inputs[2] = packed_image(AL_FLOAT32, rows, columns, 1);
    return;
  }
  // A row runs between two points in or near the image, so that it often stays inside.
  const bool ties = one_in(4);
  for (int axis = 0; axis < 2; axis++) {
    const float side = (float)(axis ? height : width), stray = one_in(8) ? 1e6f : one_in(2) ? 4 : 0;
    const float start = random_real(-stray, side + stray), end = random_real(-stray, side + stray);
    const float factors[] = {(end - start) / (float)columns, random_real(-1, 1), start};
    for (int i = 0; i < 3; i++)
      warp->matrix[axis][i] = ties ? rintf(2 * factors[i]) / 2 : factors[i];
  }
  warp->matrix[2][0] = one_in(3) ? (float)random_between(-8, 8) / 512 : 0;
  warp->matrix[2][1] = one_in(6) ? -0.5f : 0;
  warp->matrix[2][2] = 1;
  if (one_in(6)) {
    step->input_count = 2;
    step->inputs[1] = packed_image(AL_FLOAT32, 1, 1, 6);
  } else if (one_in(5)) {
    add_lens(warp);
  }
}

const test_steps warp_test_steps = {.make = make_step};
