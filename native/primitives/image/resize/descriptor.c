// The steps that the resize primitive takes, and the rows that they read.
#include "primitives/descriptor.h"
#include "primitives/image/resize/axes.h"

static al_status check_weights(const float *weights, int32_t taps, const char *axis, int32_t index,
                               al_error *error) {
  double sum = 0;
  for (int32_t k = 0; k < taps; k++) {
    REQUIRE(weights[k] >= 0, "%s output %d has the weight %g", axis, index, weights[k]);
    sum += weights[k];
  }
  REQUIRE(fabs(sum - 1) <= 1e-4, "the weights of %s output %d sum to %g, not 1", axis, index, sum);
  return AL_OK;
}

static al_status check_resampling(const al_step *step, const al_resampling *given, int32_t inputs,
                                  int32_t outputs, const char *axis, al_error *error) {
  const int32_t taps = given->taps;
  REQUIRE(taps >= 1 && taps <= 2 * MAX_IMAGE_EXTENT, "a resize cannot have %d %s taps", taps, axis);
  CHECK(al_check_table(step, given->first, outputs, 4, "first taps", error));
  CHECK(al_check_table(step, given->weights, (int64_t)outputs * taps, 4, "weights", error));
  const al_resize_axis table = al_axis_of(step, given);
  for (int32_t i = 0; i < outputs; i++) {
    const int32_t first = table.first[i];
    REQUIRE(first >= -taps - inputs && first <= 2 * inputs,
            "%s output %d starts at %d, too far outside an input of %d", axis, i, first, inputs);
    REQUIRE(i == 0 || first >= table.first[i - 1], "%s output %d starts before output %d", axis, i,
            i - 1);
    CHECK(check_weights(table.weights + (ptrdiff_t)i * taps, taps, axis, i, error));
  }
  return AL_OK;
}

static al_status validate(const al_step *step, al_error *error) {
  const al_operand *input = &step->inputs[0], *output = &step->outputs[0];
  const al_resize *resize = &step->resize;
  CHECK(al_check_same_length(step, 0, error));
  CHECK(al_check_same_length(step, 3, error));
  CHECK(al_check_extent(input, error));
  CHECK(al_check_extent(output, error));
  CHECK(check_resampling(step, &resize->vertical, al_height(input), al_height(output), "vertical",
                         error));
  CHECK(check_resampling(step, &resize->horizontal, al_width(input), al_width(output), "horizontal",
                         error));
  const int64_t reach = (int64_t)resize->horizontal.taps * al_channels(input);
  REQUIRE(reach <= 2 * MAX_IMAGE_EXTENT, "%d horizontal taps of %d channels are too many",
          resize->horizontal.taps, al_channels(input));
  const bool supported =
      al_resize_picks(step) ? input->dtype == output->dtype : al_is_u8_or_f32(step);
  CHECK(al_check_types(supported, step, "this resize", error));
  return al_check_border(&resize->border, input->dtype, error);
}

static al_range window(const al_step *step, int32_t input, al_range rows) {
  const al_resize_axis vertical = al_vertical(step);
  const al_range reach = {vertical.first[rows.begin], vertical.first[rows.end - 1] + vertical.taps};
  return al_rows_reached(reach, step->resize.border.mode, al_height(&step->inputs[input]));
}

const al_descriptor al_resize_descriptor = {
    .most_inputs = 1,
    .validate = validate,
    .window = window,
    .kernels = {AL_SIMD_KERNELS(resize)},
};
