// The steps that the top k primitive takes, and the rows that they read.
#include "primitives/descriptor.h"

static al_status validate(const al_step *step, al_error *error) {
  const al_operand *input = &step->inputs[0], *output = &step->outputs[0];
  CHECK(al_check_types(
      input->dtype != AL_FLOAT16 && input->dtype != AL_UINT64 && output->dtype == AL_INT32, step,
      "top k", error));
  CHECK(al_check_leading_axes(step, 2, error));
  REQUIRE(al_height(input) == 1 && al_width(input) == 1 && al_width(output) == 1,
          "top k takes one pixel in a plane");
  REQUIRE(al_channels(output) <= al_channels(input), "%d elements have no top %d",
          al_channels(input), al_channels(output));
  return AL_OK;
}

const al_descriptor al_top_k_descriptor = {
    .most_inputs = 1,
    .validate = validate,
    .window = al_all_rows,
    .kernels = {[AL_ISA_REFERENCE] = al_reference_top_k},
};
