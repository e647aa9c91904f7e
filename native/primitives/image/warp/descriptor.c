// The steps that the warp primitive takes, and the rows that they read.
#include "primitives/descriptor.h"

static al_status validate(const al_step *step, al_error *error) {
  const al_operand *image = &step->inputs[0], *output = &step->outputs[0];
  REQUIRE(step->input_count != 2 || al_is_image(&step->inputs[1], AL_FLOAT32, 1, 1, 6),
          "a warp's matrix is one pixel of six floats");
  CHECK(al_check_leading_axes(step, 1, error));
  REQUIRE(al_channels(image) == al_channels(output), "a warp cannot turn %d channels into %d",
          al_channels(image), al_channels(output));
  const bool supported =
      step->warp.bilinear ? al_is_u8(step) || al_is_f32(step) : image->dtype == output->dtype;
  CHECK(al_check_types(supported, step, "this warp", error));
  CHECK(al_check_extent(image, error));
  CHECK(al_check_extent(output, error));
  REQUIRE(al_height(image) <= AL_MAX_WARP_SIDE && al_width(image) <= AL_MAX_WARP_SIDE,
          "a warp reads images of up to %d pixels a side", AL_MAX_WARP_SIDE);
  for (int32_t i = 1; step->input_count == 3 && i < 3; i++) {
    const al_operand *map = &step->inputs[i];
    REQUIRE(map->dtype == AL_FLOAT32 && al_channels(map) == 1 &&
                al_height(map) == al_height(output) && al_width(map) == al_width(output),
            "input %d must be a float32 map of one channel and the output's size", i);
  }
  return al_check_border(&step->warp.border, image->dtype, error);
}

const al_descriptor al_warp_descriptor = {
    .most_inputs = 3,
    .validate = validate,
    .window = al_any_row_of_first_input,
    .kernels = {AL_SIMD_KERNELS(warp)},
};
