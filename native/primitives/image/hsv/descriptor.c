// The steps that the hsv primitive takes, and the rows that they read.
#include "primitives/descriptor.h"

static al_status validate(const al_step *step, al_error *error) {
  const int32_t from = al_channels(&step->inputs[0]), to = al_channels(&step->outputs[0]);
  CHECK(al_check_types(al_is_u8(step), step, "an HSV conversion", error));
  CHECK(al_check_leading_axes(step, 3, error));
  REQUIRE((from == 3 || from == 4) && to == 3,
          "an HSV conversion makes 3 channels of 3 or 4, not %d of %d", to, from);
  return al_check_extent(&step->inputs[0], error);
}

const al_descriptor al_hsv_descriptor = {
    .most_inputs = 1,
    .validate = validate,
    .window = al_same_rows,
    .kernels = {AL_SIMD_KERNELS(hsv)},
};
