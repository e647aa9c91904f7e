// The steps that the stencil primitive takes, and the rows that they read.
#include "primitives/descriptor.h"
#include "primitives/image/stencil/weights.h"

enum { MAX_STENCIL_MAGNITUDE = 1 << 23, MAX_DIVISOR = 1 << 22 };

static al_status validate(const al_step *step, al_error *error) {
  const al_stencil *stencil = &step->stencil;
  const bool whole = al_is_u8(step) || al_is_u8_i16(step);
  CHECK(al_check_types(whole || al_is_f32(step), step, "a stencil", error));
  CHECK(al_check_window(step, stencil->height, stencil->width, &stencil->border, error));
  CHECK(al_check_table(step, stencil->weights, stencil->height * stencil->width, 4, "weights",
                       error));
  double magnitude = 0;
  for (int32_t k = 0; k < stencil->height * stencil->width; k++) {
    const float weight = al_stencil_weights(step)[k];
    REQUIRE(isfinite(weight), "weight %d is %g", k, weight);
    REQUIRE(!whole || (weight == truncf(weight) && fabsf(weight) <= INT16_MAX),
            "weight %d is %g, but a uint8 stencil takes whole numbers within +-%d", k, weight,
            INT16_MAX);
    magnitude += fabsf(weight);
  }
  REQUIRE(!whole || magnitude <= MAX_STENCIL_MAGNITUDE,
          "the weights' magnitudes sum to %g, past a uint8 stencil's limit of %d", magnitude,
          MAX_STENCIL_MAGNITUDE);
  const int32_t max_divisor = whole ? MAX_DIVISOR : 1;
  REQUIRE(stencil->divisor >= 1 && stencil->divisor <= max_divisor,
          "this stencil's divisor is 1 to %d, not %d", max_divisor, stencil->divisor);
  return AL_OK;
}

static al_range window(const al_step *step, int32_t input, al_range rows) {
  return al_rows_around(rows, step->stencil.height, step->stencil.border.mode,
                        al_height(&step->inputs[input]));
}

const al_descriptor al_stencil_descriptor = {
    .most_inputs = 1,
    .validate = validate,
    .window = window,
    .kernels = {AL_SIMD_KERNELS(stencil)},
};
