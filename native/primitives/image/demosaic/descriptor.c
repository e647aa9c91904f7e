// The steps that the demosaic primitive takes, and the rows that they read.
#include "primitives/descriptor.h"
#include "primitives/image/demosaic/inner.h"

static al_status validate(const al_step *step, al_error *error) {
  const al_operand *mosaic = &step->inputs[0];
  const bool supported = al_is_u8(step) || al_converts(step, AL_UINT16, AL_UINT16);
  CHECK(al_check_types(supported, step, "a demosaic", error));
  CHECK(al_check_leading_axes(step, 3, error));
  REQUIRE(al_channels(mosaic) == 1 && al_channels(&step->outputs[0]) == 3,
          "a demosaic makes 3 channels of 1");
  REQUIRE(al_height(mosaic) >= 3 && al_width(mosaic) >= 3, "a mosaic is at least 3 by 3 pixels");
  REQUIRE((uint32_t)(step->demosaic.row | step->demosaic.column) <= 1, "a parity is 0 or 1");
  return al_check_extent(&step->outputs[0], error);
}

static al_range window(const al_step *step, int32_t input, al_range rows) {
  const int32_t height = al_height(&step->inputs[input]);
  return (al_range){al_off_the_edge(rows.begin, height) - 1,
                    al_off_the_edge(rows.end - 1, height) + 2};
}

const al_descriptor al_demosaic_descriptor = {
    .most_inputs = 1,
    .validate = validate,
    .window = window,
    .kernels = {AL_SIMD_KERNELS(demosaic)},
};
