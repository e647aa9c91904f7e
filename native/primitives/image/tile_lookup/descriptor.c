// The steps that the tile lookup primitive takes, and the rows that they read.
#include "primitives/descriptor.h"

static al_status validate(const al_step *step, al_error *error) {
  CHECK(al_check_images(step, 2, error));
  const al_operand *image = &step->inputs[0], *tables = &step->inputs[1];
  REQUIRE(image->dtype == AL_UINT8 && al_channels(image) == 1 &&
              al_is_like(&step->outputs[0], AL_UINT8, image),
          "a tile lookup takes and gives a uint8 image of one channel");
  REQUIRE(tables->dtype == AL_UINT8 && al_channels(tables) == 256, "a tile's table is 256 bytes");
  REQUIRE(step->tile_lookup.tile_height >= 1 && step->tile_lookup.tile_width >= 1,
          "a tile has at least one pixel");
  return AL_OK;
}

static al_range window(const al_step *step, int32_t input, al_range rows) {
  return (input == 0 ? al_same_rows : al_all_rows)(step, input, rows);
}

const al_descriptor al_tile_lookup_descriptor = {
    .most_inputs = 2,
    .validate = validate,
    .window = window,
    .kernels = {AL_SIMD_KERNELS(tile_lookup)},
};
