// The steps that the box primitive takes, and the rows that they read.
#include "primitives/descriptor.h"

static al_status validate(const al_step *step, al_error *error) {
  const al_box *box = &step->box;
  CHECK(al_check_types(al_is_u8(step), step, "a box", error));
  CHECK(al_check_leading_axes(step, 4, error));
  CHECK(al_check_extent(&step->inputs[0], error));
  REQUIRE(box->height >= 1 && box->height <= AL_MAX_BOX_SIDE && box->width >= 1 &&
              box->width <= AL_MAX_BOX_SIDE && (int64_t)box->height * box->width <= AL_MAX_BOX_AREA,
          "a box has sides of 1 to %d and up to %d pixels, not %d by %d", AL_MAX_BOX_SIDE,
          AL_MAX_BOX_AREA, box->height, box->width);
  REQUIRE((int64_t)box->width * al_channels(&step->inputs[0]) <= MAX_IMAGE_EXTENT,
          "a box %d wide of %d channels is too large", box->width, al_channels(&step->inputs[0]));
  return al_check_border(&box->border, AL_UINT8, error);
}

static al_range window(const al_step *step, int32_t input, al_range rows) {
  const al_box *box = &step->box;
  const al_range reach = {rows.begin - box->height / 2, rows.end + (box->height - 1) / 2};
  return al_rows_reached(reach, box->border.mode, al_height(&step->inputs[input]));
}

const al_descriptor al_box_descriptor = {
    .most_inputs = 1,
    .validate = validate,
    .window = window,
    .kernels = {AL_SIMD_KERNELS(box)},
};
