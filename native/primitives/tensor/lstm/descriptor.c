// The steps that the lstm primitive takes, and the rows that they read.
#include "primitives/descriptor.h"

static al_status validate(const al_step *step, al_error *error) {
  CHECK(al_check_float_matrices(step, 3, error));
  const al_lstm *lstm = &step->lstm;
  const al_operand *shares = &step->inputs[0], *output = &step->outputs[0];
  const int64_t cells = lstm->cells, hidden = al_channels(output) - cells;
  const int64_t gates = al_channels(shares);
  REQUIRE(cells >= 1 && hidden >= 1 && (lstm->projected || hidden == cells),
          "an LSTM of %d cells cannot keep %d values", lstm->cells, al_channels(output));
  REQUIRE(gates == (lstm->coupled ? 3 : 4) * cells && al_width(shares) == al_width(output),
          "an LSTM's input must hold each gate of each cell at each time step");
  REQUIRE(al_row_length(&step->inputs[1]) == hidden + cells,
          "an LSTM's state must hold its hidden and cell values");
  const int64_t weights = (hidden + 1) * gates + (lstm->peepholes ? gates - cells : 0) +
                          (lstm->normalized ? gates : 0) +
                          (lstm->projected ? (cells + 1) * hidden : 0);
  REQUIRE(al_row_length(&step->inputs[2]) == weights, "the LSTM needs %lld weights, not %td",
          (long long)weights, al_row_length(&step->inputs[2]));
  REQUIRE((unsigned)lstm->activation <= AL_LSTM_TANH, "activation %d is unknown",
          (int)lstm->activation);
  return AL_OK;
}

const al_descriptor al_lstm_descriptor = {
    .most_inputs = 3,
    .validate = validate,
    .window = al_all_rows,
    .kernels = {[AL_ISA_REFERENCE] = al_reference_lstm},
};
