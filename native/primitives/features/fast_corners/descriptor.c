// The steps that the fast corners primitive takes, and the rows that they read.
#include "primitives/descriptor.h"

static al_status validate(const al_step *step, al_error *error) {
  CHECK(al_check_images(step, 1, error));
  const al_operand *input = &step->inputs[0];
  REQUIRE(input->dtype == AL_UINT8 && al_channels(input) == 1 &&
              al_is_image(&step->outputs[0], AL_UINT8, al_height(input) - 2 * AL_FAST_RADIUS,
                          al_width(input) - 2 * AL_FAST_RADIUS, 1),
          "FAST takes one uint8 channel, and gives %d pixels less on each side", AL_FAST_RADIUS);
  return AL_OK;
}

static al_range window(const al_step *step, int32_t input, al_range rows) {
  (void)step, (void)input;
  return (al_range){rows.begin, rows.end + 2 * AL_FAST_RADIUS};
}

const al_descriptor al_fast_corners_descriptor = {
    .most_inputs = 1,
    .validate = validate,
    .window = window,
    .kernels = {AL_SIMD_KERNELS(fast_corners)},
};
