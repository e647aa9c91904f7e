// Random valid histogram steps.
#include "tests/steps.h"

static void make_step(test_step *test) {
  al_step *step = &test->step;
  const int32_t height = random_between(1, 9), width = any_width(), channels = any_channels();
  const al_histogram histogram = step->histogram = (al_histogram){
      random_between(1, 10), one_in(2) ? width : random_between(1, 20), random_between(1, 255), 0};
  float *edges =
      add_table(test, &step->histogram.edges, (size_t)(histogram.bins + 1) * sizeof(float));
  const float gap = random_real(0, 300) / (float)histogram.bins;
  const bool even = one_in(2);
  edges[0] = (float)random_between(-60, 10);
  for (int32_t k = 0; k < histogram.bins; k++)
    edges[k + 1] = edges[k] + (even ? gap : (float)random_between(0, 3));
  step->input_count = one_in(3) ? 2 : 1;
  step->inputs[0] = packed_image(pixel_type(), height, width, channels);
  step->inputs[1] = packed_image(AL_FLOAT32, height, width, channels);
  const int32_t rows = (height - 1) / histogram.cell_height + 1;
  const int32_t columns = random_between(1, (width - 1) / histogram.cell_width + 1);
  step->outputs[0] = packed_image(step->input_count == 2 ? AL_FLOAT32 : AL_INT32, rows, columns,
                                  channels * histogram.bins);
}

const test_steps histogram_test_steps = {.make = make_step};
