// The steps that the filter primitive takes, and the rows that they read.
#include "primitives/descriptor.h"

enum { MAX_TAP_MAGNITUDE = 256, MAX_SHIFT = 24 };

static al_status check_taps(const al_taps *taps, bool whole, const char *axis, al_error *error) {
  REQUIRE(taps->count >= 1 && taps->count <= AL_MAX_TAPS && taps->count % 2 == 1,
          "a filter has an odd number of %s taps up to %d, not %d", axis, AL_MAX_TAPS, taps->count);
  float magnitude = 0;
  for (int k = 0; k < taps->count; k++) {
    const float weight = taps->weights[k];
    REQUIRE(isfinite(weight), "%s tap %d is %g", axis, k, weight);
    REQUIRE(!whole || weight == truncf(weight),
            "%s tap %d is %g, but a uint8 filter takes whole numbers", axis, k, weight);
    magnitude += fabsf(weight);
  }
  REQUIRE(!whole || magnitude <= MAX_TAP_MAGNITUDE,
          "the magnitudes of the %s taps sum to %g, past a uint8 filter's limit of %d", axis,
          magnitude, MAX_TAP_MAGNITUDE);
  return AL_OK;
}

static al_status validate(const al_step *step, al_error *error) {
  const al_filter *filter = &step->filter;
  const bool whole = step->inputs[0].dtype == AL_UINT8;
  const int32_t max_shift = whole ? MAX_SHIFT : 0;
  CHECK(al_check_leading_axes(step, 4, error));
  CHECK(al_check_extent(&step->inputs[0], error));
  CHECK(al_check_types(al_is_u8_or_f32(step) || al_is_u8_i16(step), step, "a filter", error));
  CHECK(check_taps(&filter->vertical, whole, "vertical", error));
  CHECK(check_taps(&filter->horizontal, whole, "horizontal", error));
  REQUIRE(filter->shift >= 0 && filter->shift <= max_shift,
          "the shift of a %s filter is 0 to %d, not %d", al_type_name(step->inputs[0].dtype),
          max_shift, filter->shift);
  return al_check_border(&filter->border, step->inputs[0].dtype, error);
}

static al_range window(const al_step *step, int32_t input, al_range rows) {
  return al_rows_around(rows, step->filter.vertical.count, step->filter.border.mode,
                        al_height(&step->inputs[input]));
}

const al_descriptor al_filter_descriptor = {
    .most_inputs = 1,
    .validate = validate,
    .window = window,
    .kernels = {AL_SIMD_KERNELS(filter)},
};
