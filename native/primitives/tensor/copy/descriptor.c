// The steps that the copy primitive takes, and the rows that they read.
#include "primitives/descriptor.h"

static al_status validate(const al_step *step, al_error *error) {
  const al_operand *input = &step->inputs[0], *output = &step->outputs[0];
  REQUIRE(input->rank == output->rank, "the input has %d axes but the output has %d", input->rank,
          output->rank);
  CHECK(al_check_types(input->dtype == output->dtype, step, "a copy", error));
  return al_check_leading_axes(step, output->rank, error);
}

const al_descriptor al_copy_descriptor = {
    .most_inputs = 1,
    .strided_inputs = 1,
    .strided_output = true,
    .validate = validate,
    .window = al_same_rows,
    .kernels = {AL_SIMD_KERNELS(copy)},
};
