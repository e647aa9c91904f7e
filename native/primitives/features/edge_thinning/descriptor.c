// The steps that the edge thinning primitive takes, and the rows that they read.
#include "primitives/descriptor.h"

static al_status validate(const al_step *step, al_error *error) {
  CHECK(al_check_images(step, 2, error));
  const al_operand *dx = &step->inputs[0];
  REQUIRE(dx->dtype == AL_INT16 && al_is_like(&step->inputs[1], AL_INT16, dx),
          "edge thinning takes two int16 gradients of one shape");
  REQUIRE(al_is_image(&step->outputs[0], AL_UINT8, al_height(dx), al_width(dx), 1),
          "edge thinning gives one uint8 for each pixel");
  REQUIRE(step->edge_thinning.low >= 0 && step->edge_thinning.low <= step->edge_thinning.high,
          "the thresholds %d and %d are not in order", step->edge_thinning.low,
          step->edge_thinning.high);
  return AL_OK;
}

static al_range window(const al_step *step, int32_t input, al_range rows) {
  const int32_t height = al_height(&step->inputs[input]);
  return (al_range){rows.begin - (rows.begin > 0), rows.end + (rows.end < height)};
}

const al_descriptor al_edge_thinning_descriptor = {
    .most_inputs = 2,
    .validate = validate,
    .window = window,
    .kernels = {AL_SIMD_KERNELS(edge_thinning)},
};
