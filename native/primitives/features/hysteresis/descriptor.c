// The steps that the hysteresis primitive takes, and the rows that they read.
#include "primitives/descriptor.h"

static al_status validate(const al_step *step, al_error *error) {
  CHECK(al_check_images(step, 1, error));
  const al_operand *input = &step->inputs[0];
  REQUIRE(input->dtype == AL_UINT8 && al_height(input) == 1 &&
              al_is_like(&step->outputs[0], AL_UINT8, input),
          "hysteresis takes and gives a uint8 image as one row");
  return AL_OK;
}

const al_descriptor al_hysteresis_descriptor = {
    .most_inputs = 1,
    .validate = validate,
    .window = al_all_rows,
    .kernels = {[AL_ISA_REFERENCE] = al_reference_hysteresis},
};
