// The steps that the fft primitive takes, and the rows that they read.
#include "primitives/descriptor.h"

static bool is_fft_length(int32_t length) {
  return length >= 1 && length <= AL_MAX_FFT_LENGTH && (length & (length - 1)) == 0;
}

static al_status validate(const al_step *step, al_error *error) {
  CHECK(al_check_float_matrices(step, 1, error));
  const al_operand *output = &step->outputs[0];
  const int32_t length = step->fft.length;
  REQUIRE(is_fft_length(length) && is_fft_length(al_width(output)),
          "an FFT's sides are powers of two up to %d, not %d and %d", AL_MAX_FFT_LENGTH,
          al_width(output), length);
  REQUIRE(al_channels(output) == 2 * (length / 2 + 1), "an FFT of %d numbers cannot give %d",
          length, al_channels(output));
  return AL_OK;
}

const al_descriptor al_fft_descriptor = {
    .most_inputs = 1,
    .validate = validate,
    .window = al_all_rows,
    .kernels = {[AL_ISA_REFERENCE] = al_reference_fft},
};
