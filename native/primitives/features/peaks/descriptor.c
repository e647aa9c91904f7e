// The steps that the peaks primitive takes, and the rows that they read.
#include "primitives/descriptor.h"

static al_status validate(const al_step *step, al_error *error) {
  CHECK(al_check_images(step, 1, error));
  const al_peaks *peaks = &step->peaks;
  const al_operand *input = &step->inputs[0], *output = &step->outputs[0];
  const ptrdiff_t length = al_row_length(output);
  REQUIRE(al_is_uint8_or_float32(input) && al_channels(input) == 1,
          "peaks are found in one channel of uint8 or float32");
  REQUIRE(output->dtype == AL_FLOAT32 && al_height(output) == 1 && length % 3 == 1 && length > 1 &&
              length / 3 <= AL_MAX_POINTS,
          "a list is one float32 row of 1 to %d points and their count", AL_MAX_POINTS);
  REQUIRE(peaks->radius >= 0 && peaks->radius <= AL_MAX_PEAK_RADIUS,
          "a peak's radius is 0 to %d, not %d", AL_MAX_PEAK_RADIUS, peaks->radius);
  REQUIRE(peaks->share >= 0 && peaks->share <= 1, "the share %g is not from 0 to 1", peaks->share);
  return AL_OK;
}

const al_descriptor al_peaks_descriptor = {
    .most_inputs = 1,
    .validate = validate,
    .window = al_all_rows,
    .kernels = {[AL_ISA_REFERENCE] = al_reference_peaks},
};
