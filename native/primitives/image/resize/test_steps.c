// Random valid resize steps.
#include "primitives/image/resize/axes.h"
#include "tests/steps.h"

enum { MAX_TAPS = 320 };

// Taps centred on each output, as a real resize has them, with random weights of which some are 0.
static al_resampling make_resampling(test_step *test, int32_t inputs, int32_t outputs,
                                     int32_t taps) {
  const int32_t nudge = one_in(4) ? random_between(-1, 1) * random_between(1, inputs) : 0;
  const bool ties = one_in(3);
  al_resampling axis = {.taps = taps};
  int32_t *first = add_table(test, &axis.first, (size_t)outputs * sizeof(int32_t));
  float *all_weights = add_table(test, &axis.weights, (size_t)(outputs * taps) * sizeof(float));
  for (int32_t i = 0; i < outputs; i++) {
    first[i] = (2 * i + 1) * inputs / (2 * outputs) - taps / 2 + nudge;
    float *weights = all_weights + i * taps, sum = 0;
    for (int32_t k = 0; k < taps; k++)
      sum += weights[k] = ties ? (float)random_between(0, 3) : random_real(0, 1);
    if (sum == 0) sum = weights[0] = 1;
    for (int32_t k = 0; k < taps; k++) weights[k] /= sum;
  }
  return axis;
}

// The mean of two, or a pyramid's blur.
static al_resampling make_halving(test_step *test, int32_t outputs, int32_t taps) {
  static const float blur[] = {1, 4, 6, 4, 1};
  al_resampling axis = {.taps = taps};
  int32_t *first = add_table(test, &axis.first, (size_t)outputs * sizeof(int32_t));
  float *all_weights = add_table(test, &axis.weights, (size_t)(outputs * taps) * sizeof(float));
  for (int32_t i = 0; i < outputs; i++) {
    first[i] = 2 * i - (taps - 1) / 2;
    for (int32_t k = 0; k < taps; k++) all_weights[taps * i + k] = taps == 2 ? 0.5f : blur[k] / 16;
  }
  return axis;
}

// The means of whole blocks, of which one is now and then out of place.
static al_resampling make_blocks(test_step *test, int32_t outputs, int32_t taps) {
  al_resampling axis = {.taps = taps};
  int32_t *first = add_table(test, &axis.first, (size_t)outputs * sizeof(int32_t));
  float *weights = add_table(test, &axis.weights, (size_t)(outputs * taps) * sizeof(float));
  for (int32_t i = 0; i < outputs; i++) first[i] = i * taps;
  for (int32_t i = 0; i < outputs * taps; i++) weights[i] = 1.0f / (float)taps;
  first[random_between(0, outputs - 1)] += one_in(16);
  return axis;
}

static void make_block_means(test_step *test) {
  al_step *step = &test->step;
  const int32_t down = random_between(1, one_in(4) ? 17 : 5),
                across = one_in(4) ? random_between(1, 6) : down;
  const int32_t channels = random_channels(), rows = random_between(1, 4),
                columns = 1 + random_width() / across;
  step->inputs[0] =
      packed_image(AL_UINT8, rows * down + one_in(4), columns * across + one_in(4), channels);
  step->outputs[0] = packed_image(AL_UINT8, rows, columns, channels);
  step->resize = (al_resize){make_blocks(test, rows, down), make_blocks(test, columns, across),
                             random_border(AL_UINT8)};
}

static int32_t random_taps(int32_t inputs, int32_t outputs) {
  if (one_in(2)) return 2;
  return one_in(2) ? random_between(1, 5) : (int32_t)fminf(MAX_TAPS, (float)(inputs / outputs + 2));
}

static void make_step(test_step *test) {
  if (one_in(6)) {
    make_block_means(test);
    return;
  }
  al_step *step = &test->step;
  al_resize *resize = &step->resize;
  const bool picks = one_in(4), halves = !picks && one_in(3);
  const al_dtype dtype = picks && one_in(2) ? any_type() : pixel_type();
  const int32_t channels = random_channels(), rows = random_between(1, 9), columns = random_width();
  // Halving an odd size reaches the border if it rounds up.
  const int32_t height =
      halves ? 2 * rows + random_between(-1, 2) / 2 : random_between(1, one_in(8) ? 40 : 9);
  const int32_t width = halves ? 2 * columns + random_between(-1, 1) : random_width();
  step->inputs[0] = packed_image(dtype, height, width, channels);
  step->outputs[0] = packed_image(dtype, rows, columns, channels);
  if (halves) {
    const int32_t taps = one_in(2) ? 2 : 5;
    resize->vertical = make_halving(test, rows, taps);
    resize->horizontal = make_halving(test, columns, taps);
  } else {
    const int32_t taps = picks ? 1 : one_in(4) ? 2 : 0;
    resize->vertical = make_resampling(test, height, rows, taps ? taps : random_taps(height, rows));
    resize->horizontal =
        make_resampling(test, width, columns, taps ? taps : random_taps(width, columns));
  }
  resize->border = random_border(dtype);
}

const test_steps resize_test_steps = {.make = make_step, .moves_bytes = al_resize_picks};
