// The steps that the optical flow primitive takes, and the rows that they read.
#include "primitives/descriptor.h"

static al_status validate(const al_step *step, al_error *error) {
  CHECK(al_check_images(step, AL_FLOW_GUESSES, error));
  const al_optical_flow *flow = &step->optical_flow;
  const al_operand *earlier = &step->inputs[AL_FLOW_EARLIER], *output = &step->outputs[0];
  REQUIRE(earlier->dtype == AL_UINT8 && al_channels(earlier) == 1 &&
              al_is_like(&step->inputs[AL_FLOW_LATER], AL_UINT8, earlier),
          "optical flow takes two uint8 images of one size and one channel");
  REQUIRE(al_is_image(&step->inputs[AL_FLOW_POINTS], AL_FLOAT32, al_height(output), 2, 1) &&
              al_is_image(output, AL_FLOAT32, al_height(output), 4, 1),
          "optical flow takes two float32 for each point, and gives four");
  REQUIRE(step->input_count == AL_FLOW_GUESSES ||
              al_is_like(&step->inputs[AL_FLOW_GUESSES], AL_FLOAT32, output),
          "the guesses must be like the output");
  REQUIRE(flow->window >= 3 && flow->window <= AL_MAX_FLOW_WINDOW && flow->level >= 0 &&
              flow->level <= AL_MAX_FLOW_LEVEL && flow->iterations >= 1 &&
              flow->iterations <= AL_MAX_FLOW_ITERATIONS,
          "optical flow cannot have window %d, level %d and %d iterations", flow->window,
          flow->level, flow->iterations);
  return AL_OK;
}

static al_range window(const al_step *step, int32_t input, al_range rows) {
  return input >= AL_FLOW_POINTS ? rows : al_all_rows(step, input, rows);
}

const al_descriptor al_optical_flow_descriptor = {
    .most_inputs = AL_FLOW_GUESSES + 1,
    .validate = validate,
    .window = window,
    .kernels = {[AL_ISA_REFERENCE] = al_reference_optical_flow},
};
