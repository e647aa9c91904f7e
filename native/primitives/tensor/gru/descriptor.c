// The steps that the gru primitive takes, and the rows that they read.
#include "primitives/descriptor.h"

static al_status validate(const al_step *step, al_error *error) {
  CHECK(al_check_float_matrices(step, 3, error));
  const al_operand *shares = &step->inputs[0], *output = &step->outputs[0];
  const int64_t cells = al_channels(output);
  REQUIRE(al_channels(shares) == 3 * cells && al_width(shares) == al_width(output),
          "a GRU's input must hold each gate of each cell at each time step");
  REQUIRE(al_row_length(&step->inputs[1]) == cells, "a GRU's state must hold each cell's value");
  REQUIRE(al_row_length(&step->inputs[2]) == (cells + 1) * 3 * cells,
          "a GRU of %d cells cannot have %td weights", al_channels(output),
          al_row_length(&step->inputs[2]));
  return AL_OK;
}

const al_descriptor al_gru_descriptor = {
    .most_inputs = 3,
    .validate = validate,
    .window = al_all_rows,
    .kernels = {[AL_ISA_REFERENCE] = al_reference_gru},
};
