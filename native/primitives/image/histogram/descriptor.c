// The steps that the histogram primitive takes, and the rows that they read.
#include "primitives/descriptor.h"
#include "primitives/image/histogram/bins.h"

static al_status validate(const al_step *step, al_error *error) {
  CHECK(al_check_images(step, 1, error));
  const al_histogram *histogram = &step->histogram;
  const al_operand *input = &step->inputs[0], *output = &step->outputs[0];
  const bool weighted = step->input_count == 2;
  REQUIRE(al_is_uint8_or_float32(input), "a histogram takes uint8 or float32");
  REQUIRE(!weighted || al_is_like(&step->inputs[1], AL_FLOAT32, input),
          "a histogram's weights are float32, one for each element");
  REQUIRE(histogram->bins >= 1 && histogram->bins <= AL_MAX_BINS,
          "a histogram has the edges of 1 to %d bins", AL_MAX_BINS);
  CHECK(al_check_table(step, histogram->edges, histogram->bins + 1, 4, "edges", error));
  for (int32_t k = 0; k <= histogram->bins; k++) {
    const float edge = al_bin_edges(step)[k];
    REQUIRE(isfinite(edge) && (k == 0 || edge >= al_bin_edges(step)[k - 1]),
            "edge %d of a histogram is %g", k, edge);
  }
  REQUIRE(output->dtype == (weighted ? AL_FLOAT32 : AL_INT32) &&
              al_channels(output) == (int64_t)histogram->bins * al_channels(input),
          "a histogram's output must hold each bin of each channel");
  const int64_t height = histogram->cell_height, width = histogram->cell_width;
  REQUIRE(height >= 1 && width >= 1 && height * width <= INT32_MAX,
          "a histogram's cell has 1 to %d pixels", INT32_MAX);
  REQUIRE((al_height(output) - 1) * height < al_height(input) &&
              (al_width(output) - 1) * width < al_width(input),
          "a histogram's last cell lies outside the image");
  return AL_OK;
}

static al_range window(const al_step *step, int32_t input, al_range rows) {
  const int32_t height = al_height(&step->inputs[input]);
  return (al_range){al_cell(rows.begin, step->histogram.cell_height, height).begin,
                    al_cell(rows.end - 1, step->histogram.cell_height, height).end};
}

const al_descriptor al_histogram_descriptor = {
    .most_inputs = 2,
    .validate = validate,
    .window = window,
    .kernels = {AL_SIMD_KERNELS(histogram)},
};
