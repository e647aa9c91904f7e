// The irregular primitives have one kernel, which is compared with itself. That tries its reach
// against the guard pages; the Python tests judge its results.
#include "tests/feature_steps.h"

#include "cpu/features.h"
#include "tests/random.h"

static int32_t any_width(void) { return random_between(1, one_in(2) ? 12 : 300); }
static int32_t any_channels(void) { return one_in(2) ? 1 : random_between(2, 7); }
static al_dtype byte_or_float(void) { return one_in(2) ? AL_UINT8 : AL_FLOAT32; }

void make_histogram(test_step *test) {
  al_step *step = &test->step;
  const int32_t height = random_between(1, 9), width = any_width(), channels = any_channels();
  const al_histogram histogram = step->histogram =
      (al_histogram){random_between(1, 10), one_in(2) ? width : random_between(1, 20),
                     random_between(1, MAX_TEST_CONSTANTS - 1), test->constants};
  const float gap = random_real(0, 300) / (float)histogram.bins;
  const bool even = one_in(2);
  test->constants[0] = (float)random_between(-60, 10);
  for (int32_t k = 0; k < histogram.bins; k++)
    test->constants[k + 1] = test->constants[k] + (even ? gap : (float)random_between(0, 3));
  step->input_count = one_in(3) ? 2 : 1;
  step->inputs[0] = packed_image(byte_or_float(), height, width, channels);
  step->inputs[1] = packed_image(AL_FLOAT32, height, width, channels);
  const int32_t rows = (height - 1) / histogram.cell_height + 1;
  const int32_t columns = random_between(1, (width - 1) / histogram.cell_width + 1);
  step->outputs[0] = packed_image(step->input_count == 2 ? AL_FLOAT32 : AL_INT32, rows, columns,
                                  channels * histogram.bins);
}

void make_scan(test_step *test) {
  const al_dtype dtype = one_in(4) ? AL_INT32 : byte_or_float();
  const int32_t height = random_between(1, 24), width = any_width(), channels = any_channels();
  test->step.inputs[0] = packed_image(dtype, height, width, channels);
  test->step.outputs[0] =
      packed_image(dtype == AL_FLOAT32 ? dtype : AL_INT32, height + 1, width + 1, channels);
}

void make_ridges(test_step *test) {
  al_step *step = &test->step;
  const int32_t height = random_between(1, 7), width = any_width();
  const int32_t range = 1 << random_between(0, 29), low = random_between(0, range);
  step->ridges = (al_ridges){one_in(2), one_in(2) ? 0 : low, low + random_between(0, range)};
  step->input_count = 2;
  step->inputs[0] = step->inputs[1] = packed_image(AL_INT16, height, width, any_channels());
  step->outputs[0] = packed_image(AL_UINT8, height, width, 1);
}

void make_arcs(test_step *test) {
  const int32_t height = random_between(1, 5), width = any_width(), rim = 2 * AL_ARC_RADIUS;
  test->step.arcs.threshold = (uint8_t)random_between(0, one_in(2) ? 5 : UINT8_MAX);
  test->step.inputs[0] = packed_image(AL_UINT8, height + rim, width + rim, 1);
  test->step.outputs[0] = packed_image(AL_UINT8, height, width, 1);
}

void make_hysteresis(test_step *test) {
  const int32_t height = random_between(1, 12);
  test->step.inputs[0] = test->step.outputs[0] = packed_image(AL_UINT8, 1, height, any_width());
}

void make_collect(test_step *test) {
  al_step *step = &test->step;
  step->collect.radius = random_between(0, 4);
  step->collect.drops_ties = one_in(2);
  step->collect.share = one_in(2) ? 0 : random_real(0, 1);
  const int32_t height = random_between(1, 9);
  step->inputs[0] = packed_image(byte_or_float(), height, any_width(), 1);
  step->outputs[0] = packed_image(AL_FLOAT32, 1, 3 * random_between(1, 60) + 1, 1);
}

void make_track(test_step *test) {
  al_step *step = &test->step;
  step->track.level = random_between(0, 2);
  step->track.window = one_in(30) ? AL_MAX_TRACK_WINDOW : random_between(3, 15);
  step->track.iterations = random_between(1, 4);
  const int32_t height = random_between(1, 30), points = random_between(1, 5);
  step->input_count = random_between(AL_TRACK_GUESSES, AL_TRACK_GUESSES + 1);
  step->inputs[0] = step->inputs[1] = packed_image(AL_UINT8, height, random_between(1, 50), 1);
  step->inputs[AL_TRACK_POINTS] = packed_image(AL_FLOAT32, points, 2, 1);
  step->inputs[AL_TRACK_GUESSES] = step->outputs[0] = packed_image(AL_FLOAT32, points, 4, 1);
}

void enliven_feature_input(const al_step *step, int input, void *elements, size_t bytes) {
  if (step->primitive == AL_PRIMITIVE_HYSTERESIS) {
    for (size_t i = 0; i < bytes; i++) {
      if (one_in(2)) ((uint8_t *)elements)[i] = one_in(20) ? AL_STRONG_MARK : AL_WEAK_MARK;
    }
  } else if (step->primitive == AL_PRIMITIVE_TRACK && input >= AL_TRACK_POINTS) {
    for (size_t i = 0; i < bytes / sizeof(float); i++) {
      if (!one_in(8)) ((float *)elements)[i] = random_real(-3, 30);
    }
  }
}
