// The steps that the normalize primitive takes, and the rows that they read.
#include "primitives/descriptor.h"

static al_status validate(const al_step *step, al_error *error) {
  const al_operand *output = &step->outputs[0];
  REQUIRE(step->normalize.is_softmax ? step->input_count < 3 : step->input_count == 3,
          "a softmax takes one or two inputs, and a layer norm three");
  REQUIRE(output->dtype == AL_FLOAT32 && al_width(output) == 1,
          "the output must be float32, with one pixel in a row");
  REQUIRE(al_same_shape(&step->inputs[0], output), "the first input must have the output's shape");
  for (int i = 0; i < step->input_count; i++) {
    CHECK(al_check_broadcast(step, i, error));
    CHECK(al_check_moved_type(&step->inputs[i], step, error));
  }
  return al_check_same_length(step, 3, error);
}

const al_descriptor al_normalize_descriptor = {
    .most_inputs = 3,
    .validate = validate,
    .window = al_same_rows,
    .kernels = {AL_SIMD_KERNELS(normalize)},
};
