// The steps that the components primitive takes, and the rows that they read.
#include "primitives/descriptor.h"

static al_status validate(const al_step *step, al_error *error) {
  CHECK(al_check_images(step, 1, error));
  const al_operand *mask = &step->inputs[0], *output = &step->outputs[0];
  const bool measures = step->input_count == 2;
  REQUIRE(mask->dtype == AL_UINT8 && al_height(mask) == 1 &&
              al_is_like(measures ? &step->inputs[1] : output, AL_INT32, mask),
          "components have a uint8 mask and int32 labels, each as one row");
  REQUIRE(al_width(mask) <= AL_MAX_COMPONENTS_SIDE && al_channels(mask) <= AL_MAX_COMPONENTS_SIDE &&
              (int64_t)al_width(mask) * al_channels(mask) <= INT32_MAX,
          "a mask has sides of up to %d, and under 2^31 pixels", AL_MAX_COMPONENTS_SIDE);
  REQUIRE(!measures || al_is_image(output, AL_INT32, 1, al_width(output), AL_COMPONENT_FIELDS),
          "each component is described by %d int32 numbers", AL_COMPONENT_FIELDS);
  return AL_OK;
}

const al_descriptor al_components_descriptor = {
    .most_inputs = 2,
    .validate = validate,
    .window = al_all_rows,
    .kernels = {[AL_ISA_REFERENCE] = al_reference_components},
};
