// Random LSTM, FFT and suppression steps. Their one kernel is compared with itself, which tries its
// reach against the guard pages; the Python tests judge its results.
#include "tests/random.h"
#include "tests/steps.h"

static al_operand matrix(int32_t rows, int32_t columns) {
  return packed_image(AL_FLOAT32, 1, rows, columns);
}

void make_lstm(test_step *test) {
  al_step *step = &test->step;
  al_lstm *lstm = &step->lstm;
  lstm->cells = random_between(1, 9);
  lstm->activation = (al_lstm_activation)random_between(0, AL_LSTM_TANH);
  lstm->coupled = one_in(2);
  lstm->peepholes = one_in(2);
  lstm->normalized = one_in(2);
  lstm->projected = one_in(2);
  lstm->cell_clip = lstm->projection_clip = (float)random_between(0, 2);
  const int32_t cells = lstm->cells, hidden = lstm->projected ? random_between(1, 9) : cells;
  const int32_t gates = (lstm->coupled ? 3 : 4) * cells, times = random_between(1, 4);
  step->input_count = 3;
  step->inputs[0] = matrix(times, gates);
  step->inputs[1] = matrix(1, hidden + cells);
  step->inputs[2] =
      matrix(1, (hidden + 1) * gates + lstm->peepholes * (gates - cells) +
                    lstm->normalized * gates + lstm->projected * (cells + 1) * hidden);
  step->outputs[0] = matrix(times, hidden + cells);
}

void make_fft(test_step *test) {
  al_step *step = &test->step;
  step->fft.length = 1 << random_between(0, 6);
  const int32_t rows = random_between(1, 9);
  step->inputs[0] = matrix(rows, random_between(1, 70));
  step->outputs[0] = matrix(1 << random_between(0, 3), 2 * (step->fft.length / 2 + 1));
}

void make_suppress(test_step *test) {
  al_step *step = &test->step;
  al_suppress *options = &step->suppress;
  *options = (al_suppress){.iou_threshold = 0.5f, .scales = {10, 10, 50, 50}};
  options->classes = random_between(1, 5);
  options->detections = random_between(1, 8);
  options->classes_per_box = random_between(1, 3);
  options->per_class = one_in(2) ? 0 : random_between(1, 9);
  options->score_threshold = random_real(-1, 100);
  const int32_t boxes = random_between(1, 40);
  step->input_count = 3;
  step->inputs[0] = matrix(boxes, random_between(4, 6));
  step->inputs[1] = matrix(boxes, options->classes + one_in(2));
  step->inputs[2] = matrix(boxes, 4);
  step->outputs[0] = matrix(1, 6 * options->detections * options->classes_per_box + 1);
}
