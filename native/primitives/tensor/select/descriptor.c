// The steps that the select primitive takes, and the rows that they read.
#include "primitives/descriptor.h"

static al_status validate(const al_step *step, al_error *error) {
  REQUIRE(step->input_count == AL_SELECT_INPUTS, "a select takes a condition and two tensors");
  const al_dtype condition = step->inputs[AL_SELECT_CONDITION].dtype;
  REQUIRE(al_dtype_size(condition) == 1, "a condition cannot be %s", al_type_name(condition));
  for (int i = 0; i < AL_SELECT_INPUTS; i++) CHECK(al_check_broadcast(step, i, error));
  CHECK(al_check_moved_type(&step->inputs[AL_SELECT_IF_TRUE], step, error));
  return al_check_moved_type(&step->inputs[AL_SELECT_IF_FALSE], step, error);
}

const al_descriptor al_select_descriptor = {
    .most_inputs = AL_SELECT_INPUTS,
    .validate = validate,
    .window = al_same_rows,
    .kernels = {AL_SIMD_KERNELS(select)},
};
