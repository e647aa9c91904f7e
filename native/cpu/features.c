// What the kernels of the statistics and features rely on, and the rows that they read.
#include "cpu/features.h"

#include <math.h>

#include "cpu/validate.h"

// Keeps positions exact in float32, and a few rows of scratch well inside int32.
enum { MAX_SIDE = 1 << 24 };

static al_status check_inputs(const al_step *step, int32_t fewest, al_error *error) {
  REQUIRE(step->input_count >= fewest, "the step has %d inputs, not %d", step->input_count, fewest);
  for (int32_t i = 0; i < step->input_count; i++) {
    const al_operand *input = &step->inputs[i];
    REQUIRE(input->shape[0] == step->outputs[0].shape[0], "input %d has %d planes, not %d", i,
            input->shape[0], step->outputs[0].shape[0]);
    REQUIRE(al_height(input) <= MAX_SIDE && al_width(input) <= MAX_SIDE,
            "an image of %d by %d pixels is too large: the limit of each side is %d",
            al_height(input), al_width(input), MAX_SIDE);
  }
  return AL_OK;
}

static bool is_image(const al_operand *image, al_dtype dtype, int32_t height, int32_t width,
                     int64_t channels) {
  return image->dtype == dtype && al_height(image) == height && al_width(image) == width &&
         al_channels(image) == channels;
}

static bool is_like(const al_operand *image, al_dtype dtype, const al_operand *other) {
  return is_image(image, dtype, al_height(other), al_width(other), al_channels(other));
}

static bool is_uint8_or_float32(const al_operand *image) {
  return image->dtype == AL_UINT8 || image->dtype == AL_FLOAT32;
}

al_status al_check_histogram(const al_step *step, al_error *error) {
  CHECK(check_inputs(step, 1, error));
  const al_histogram *histogram = &step->histogram;
  const al_operand *input = &step->inputs[0], *output = &step->outputs[0];
  const bool weighted = step->input_count == 2;
  REQUIRE(is_uint8_or_float32(input), "a histogram takes uint8 or float32");
  REQUIRE(!weighted || is_like(&step->inputs[1], AL_FLOAT32, input),
          "a histogram's weights are float32, one for each element");
  REQUIRE(histogram->bins >= 1 && histogram->bins <= AL_MAX_BINS && histogram->edges,
          "a histogram has the edges of 1 to %d bins", AL_MAX_BINS);
  for (int32_t k = 0; k <= histogram->bins; k++) {
    const float edge = histogram->edges[k];
    REQUIRE(isfinite(edge) && (k == 0 || edge >= histogram->edges[k - 1]),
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

al_status al_check_scan(const al_step *step, al_error *error) {
  CHECK(check_inputs(step, 1, error));
  const al_operand *input = &step->inputs[0];
  REQUIRE(is_uint8_or_float32(input) || input->dtype == AL_INT32,
          "a scan takes uint8, int32 or float32");
  REQUIRE(is_image(&step->outputs[0], input->dtype == AL_FLOAT32 ? AL_FLOAT32 : AL_INT32,
                   al_height(input) + 1, al_width(input) + 1, al_channels(input)),
          "a scan's output is int32 or float32, with one more row and column");
  return AL_OK;
}

al_status al_check_ridges(const al_step *step, al_error *error) {
  CHECK(check_inputs(step, 2, error));
  const al_operand *dx = &step->inputs[0];
  REQUIRE(dx->dtype == AL_INT16 && is_like(&step->inputs[1], AL_INT16, dx),
          "ridges take two int16 gradients of one shape");
  REQUIRE(is_image(&step->outputs[0], AL_UINT8, al_height(dx), al_width(dx), 1),
          "ridges give one uint8 for each pixel");
  REQUIRE(step->ridges.low >= 0 && step->ridges.low <= step->ridges.high,
          "the thresholds %d and %d are not in order", step->ridges.low, step->ridges.high);
  return AL_OK;
}

al_status al_check_arcs(const al_step *step, al_error *error) {
  CHECK(check_inputs(step, 1, error));
  const al_operand *input = &step->inputs[0];
  REQUIRE(input->dtype == AL_UINT8 && al_channels(input) == 1 &&
              is_image(&step->outputs[0], AL_UINT8, al_height(input) - 2 * AL_ARC_RADIUS,
                       al_width(input) - 2 * AL_ARC_RADIUS, 1),
          "arcs take one uint8 channel, and give %d pixels less on each side", AL_ARC_RADIUS);
  return AL_OK;
}

al_status al_check_hysteresis(const al_step *step, al_error *error) {
  CHECK(check_inputs(step, 1, error));
  const al_operand *input = &step->inputs[0];
  REQUIRE(input->dtype == AL_UINT8 && al_height(input) == 1 &&
              is_like(&step->outputs[0], AL_UINT8, input),
          "hysteresis takes and gives a uint8 image as one row");
  return AL_OK;
}

al_status al_check_collect(const al_step *step, al_error *error) {
  CHECK(check_inputs(step, 1, error));
  const al_collect *collect = &step->collect;
  const al_operand *input = &step->inputs[0], *output = &step->outputs[0];
  const ptrdiff_t length = al_row_length(output);
  REQUIRE(is_uint8_or_float32(input) && al_channels(input) == 1,
          "peaks are found in one channel of uint8 or float32");
  REQUIRE(output->dtype == AL_FLOAT32 && al_height(output) == 1 && length % 3 == 1 && length > 1 &&
              length / 3 <= AL_MAX_POINTS,
          "a list is one float32 row of 1 to %d points and their count", AL_MAX_POINTS);
  REQUIRE(collect->radius >= 0 && collect->radius <= AL_MAX_PEAK_RADIUS,
          "a peak's radius is 0 to %d, not %d", AL_MAX_PEAK_RADIUS, collect->radius);
  REQUIRE(collect->share >= 0 && collect->share <= 1, "the share %g is not from 0 to 1",
          collect->share);
  return AL_OK;
}

al_status al_check_track(const al_step *step, al_error *error) {
  CHECK(check_inputs(step, AL_TRACK_GUESSES, error));
  const al_track *track = &step->track;
  const al_operand *earlier = &step->inputs[AL_TRACK_EARLIER], *output = &step->outputs[0];
  REQUIRE(earlier->dtype == AL_UINT8 && al_channels(earlier) == 1 &&
              is_like(&step->inputs[AL_TRACK_LATER], AL_UINT8, earlier),
          "tracking takes two uint8 images of one size and one channel");
  REQUIRE(is_image(&step->inputs[AL_TRACK_POINTS], AL_FLOAT32, al_height(output), 2, 1) &&
              is_image(output, AL_FLOAT32, al_height(output), 4, 1),
          "tracking takes two float32 for each point, and gives four");
  REQUIRE(step->input_count == AL_TRACK_GUESSES ||
              is_like(&step->inputs[AL_TRACK_GUESSES], AL_FLOAT32, output),
          "the guesses must be like the output");
  REQUIRE(track->window >= 3 && track->window <= AL_MAX_TRACK_WINDOW && track->level >= 0 &&
              track->level <= AL_MAX_TRACK_LEVEL && track->iterations >= 1 &&
              track->iterations <= AL_MAX_TRACK_ITERATIONS,
          "tracking cannot have window %d, level %d and %d iterations", track->window, track->level,
          track->iterations);
  return AL_OK;
}

al_range al_feature_window(const al_step *step, int32_t input, al_range rows) {
  const int32_t height = al_height(&step->inputs[input]);
  switch (step->primitive) {
    case AL_PRIMITIVE_HISTOGRAM:
      return (al_range){al_cell(rows.begin, step->histogram.cell_height, height).begin,
                        al_cell(rows.end - 1, step->histogram.cell_height, height).end};
    case AL_PRIMITIVE_SCAN:
      return (al_range){0, rows.end - 1};
    case AL_PRIMITIVE_RIDGES:
      return (al_range){rows.begin - (rows.begin > 0), rows.end + (rows.end < height)};
    case AL_PRIMITIVE_ARCS:
      return (al_range){rows.begin, rows.end + 2 * AL_ARC_RADIUS};
    case AL_PRIMITIVE_TRACK:
      return input >= AL_TRACK_POINTS ? rows : (al_range){0, height};
    default:
      return (al_range){0, height};
  }
}
