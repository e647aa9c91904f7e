// The steps that the scan primitive takes, and the rows that they read.
#include "primitives/descriptor.h"

static al_status validate(const al_step *step, al_error *error) {
  CHECK(al_check_images(step, 1, error));
  const al_operand *input = &step->inputs[0];
  REQUIRE(al_is_uint8_or_float32(input) || input->dtype == AL_INT32,
          "a scan takes uint8, int32 or float32");
  REQUIRE(al_is_image(&step->outputs[0], input->dtype == AL_FLOAT32 ? AL_FLOAT32 : AL_INT32,
                      al_height(input) + 1, al_width(input) + 1, al_channels(input)),
          "a scan's output is int32 or float32, with one more row and column");
  return AL_OK;
}

static al_range window(const al_step *step, int32_t input, al_range rows) {
  (void)step, (void)input;
  return (al_range){0, rows.end - 1};
}

const al_descriptor al_scan_descriptor = {
    .most_inputs = 1,
    .validate = validate,
    .window = window,
    .kernels = {AL_SIMD_KERNELS(scan)},
};
