// Random valid lstm steps. Its one kernel is compared with itself, which tries its reach
// against the guard pages; the Python tests judge its results.
#include "tests/steps.h"

static void make_step(test_step *test) {
  al_step *step = &test->step;
  al_lstm *lstm = &step->lstm;
  lstm->cells = random_between(1, 9);
  lstm->activation = (al_lstm_activation)random_between(0, AL_LSTM_TANH);
  lstm->coupled = one_in(2);
  lstm->peepholes = one_in(2);
  lstm->normalized = one_in(2);
  lstm->projected = one_in(2);
  lstm->cell_clip = lstm->projection_clip = (float)random_between(0, 2);
  const al_lstm_levels levels = {one_in(2) ? 0.25f : 0, -2, 2};
  lstm->gates[random_between(0, 3)] = lstm->gated = lstm->hidden = levels;
  const int32_t cells = lstm->cells, hidden = lstm->projected ? random_between(1, 9) : cells;
  const int32_t gates = (lstm->coupled ? 3 : 4) * cells, times = random_between(1, 4);
  step->input_count = 3;
  step->inputs[0] = float_matrix(times, gates);
  step->inputs[1] = float_matrix(1, hidden + cells);
  step->inputs[2] =
      float_matrix(1, (hidden + 1) * gates + lstm->peepholes * (gates - cells) +
                          lstm->normalized * gates + lstm->projected * (cells + 1) * hidden);
  step->outputs[0] = float_matrix(times, hidden + cells);
}

const test_steps lstm_test_steps = {.make = make_step};
