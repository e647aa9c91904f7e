// The steps that the gather primitive takes, and the rows that they read.
#include "primitives/descriptor.h"

static al_status validate(const al_step *step, al_error *error) {
  const al_operand *input = &step->inputs[0], *indices = &step->inputs[1];
  const al_operand *output = &step->outputs[0];
  REQUIRE(step->input_count == 2, "a gather takes a tensor and indices");
  REQUIRE(indices->dtype == AL_INT32 || indices->dtype == AL_INT64, "indices cannot be %s",
          al_type_name(indices->dtype));
  REQUIRE(al_height(indices) == al_height(output) && al_row_length(indices) <= AL_MAX_RANK,
          "a gather needs a row of at most %d indices for each output row", AL_MAX_RANK);
  REQUIRE(al_row_length(input) == al_row_length(output), "a gather's rows differ in length");
  double rows = 1;
  for (ptrdiff_t k = 0; k < al_row_length(indices); k++) {
    REQUIRE(step->gather.lengths[k] >= 1, "a gather's grid has an empty axis");
    rows *= step->gather.lengths[k];
  }
  REQUIRE(rows == al_height(input), "a grid of %g rows does not fit an input of %d", rows,
          al_height(input));
  for (int i = 0; i < 2; i++) CHECK(al_check_shared_planes(step, i, error));
  return al_check_moved_type(input, step, error);
}

const al_descriptor al_gather_descriptor = {
    .most_inputs = 2,
    .validate = validate,
    .window = al_any_row_of_first_input,
    .kernels = {AL_SIMD_KERNELS(gather)},
};
