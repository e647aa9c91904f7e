// The steps that the lookup primitive takes, and the rows that they read.
#include "primitives/descriptor.h"

static al_status validate(const al_step *step, al_error *error) {
  const al_operand *input = &step->inputs[0], *table = &step->inputs[1];
  REQUIRE(step->input_count == 2, "a lookup takes an image and a table");
  REQUIRE(input->dtype == AL_UINT8 || input->dtype == AL_INT8, "a lookup cannot take %s",
          al_type_name(input->dtype));
  REQUIRE(al_same_shape(input, &step->outputs[0]), "a lookup's input and output differ in shape");
  REQUIRE(al_height(table) == 1 && al_row_length(table) == 256,
          "a table is one row of 256 elements");
  CHECK(al_check_shared_planes(step, 1, error));
  return al_check_moved_type(table, step, error);
}

const al_descriptor al_lookup_descriptor = {
    .most_inputs = 2,
    .validate = validate,
    .window = al_same_rows,
    .kernels = {AL_SIMD_KERNELS(lookup)},
};
