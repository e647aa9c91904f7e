// What the LSTM, FFT and suppression kernels rely on.
#include <math.h>

#include "cpu/checks.h"
#include "cpu/geometry.h"

// Every operand is float32, with one row in a plane. A third input serves all planes.
static al_status check_operands(const al_step *step, int32_t inputs, al_error *error) {
  REQUIRE(step->input_count == inputs, "the step has %d inputs, not %d", step->input_count, inputs);
  const al_operand *output = &step->outputs[0];
  for (int32_t i = 0; i <= inputs; i++) {
    const al_operand *operand = i < inputs ? &step->inputs[i] : output;
    REQUIRE(operand->dtype == AL_FLOAT32 && al_height(operand) == 1,
            "operand %d must be float32, with one row in a plane", i);
    const bool shared = i == 2 && operand->shape[0] == 1 && operand->strides[0] == 0;
    REQUIRE(shared || operand->shape[0] == output->shape[0], "operand %d has %d planes, not %d", i,
            operand->shape[0], output->shape[0]);
  }
  return AL_OK;
}

al_status al_check_lstm(const al_step *step, al_error *error) {
  CHECK(check_operands(step, 3, error));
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

static bool is_fft_length(int32_t length) {
  return length >= 1 && length <= AL_MAX_FFT_LENGTH && (length & (length - 1)) == 0;
}

al_status al_check_fft(const al_step *step, al_error *error) {
  CHECK(check_operands(step, 1, error));
  const al_operand *output = &step->outputs[0];
  const int32_t length = step->fft.length;
  REQUIRE(is_fft_length(length) && is_fft_length(al_width(output)),
          "an FFT's sides are powers of two up to %d, not %d and %d", AL_MAX_FFT_LENGTH,
          al_width(output), length);
  REQUIRE(al_channels(output) == 2 * (length / 2 + 1), "an FFT of %d numbers cannot give %d",
          length, al_channels(output));
  return AL_OK;
}

al_status al_check_suppress(const al_step *step, al_error *error) {
  CHECK(check_operands(step, 3, error));
  const al_suppress *options = &step->suppress;
  const al_operand *boxes = &step->inputs[0], *scores = &step->inputs[1];
  const al_operand *anchors = &step->inputs[2];
  REQUIRE(al_channels(boxes) >= 4 && al_channels(anchors) == 4 &&
              al_width(scores) == al_width(boxes) && al_width(anchors) == al_width(boxes),
          "each box needs four numbers, its scores and an anchor");
  const int64_t extra = (int64_t)al_channels(scores) - options->classes;
  REQUIRE(options->classes >= 1 && (extra == 0 || extra == 1), "%d scores do not fit %d classes",
          al_channels(scores), options->classes);
  const int64_t entries = (int64_t)options->detections * options->classes_per_box;
  REQUIRE(options->detections >= 1 && entries >= 1 && entries <= AL_MAX_DETECTIONS &&
              options->per_class >= 0 && al_row_length(&step->outputs[0]) == 6 * entries + 1,
          "the output must hold all detections, of which there are 1 to %d", AL_MAX_DETECTIONS);
  REQUIRE(isfinite(options->score_threshold), "the score threshold must be finite");
  return AL_OK;
}
