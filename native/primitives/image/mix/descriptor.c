// The steps that the mix primitive takes, and the rows that they read.
#include "primitives/descriptor.h"
#include "primitives/image/mix/channels.h"

enum { MAX_MIX_WEIGHT = 4, MAX_MIX_OFFSET = 1024 };

static al_status validate(const al_step *step, al_error *error) {
  const int32_t outputs = al_channels(&step->outputs[0]);
  for (int32_t i = 0; i < step->input_count; i++) {
    CHECK(al_check_extent(&step->inputs[i], error));
    REQUIRE(step->inputs[i].dtype == step->inputs[0].dtype, "the inputs of a mix need one type");
  }
  const int32_t inputs = al_mixed_channels(step);
  CHECK(al_check_leading_axes(step, 3, error));
  CHECK(al_check_types(al_is_u8_or_f32(step), step, "a mix", error));
  REQUIRE(inputs <= AL_MAX_MIX_CHANNELS && outputs <= AL_MAX_MIX_CHANNELS,
          "a mix of %d channels into %d is past the limit of %d", inputs, outputs,
          AL_MAX_MIX_CHANNELS);
  for (int o = 0; o < outputs; o++) {
    REQUIRE(fabsf(step->mix.offsets[o]) <= MAX_MIX_OFFSET, "the mix offset %g is not within +-%d",
            step->mix.offsets[o], MAX_MIX_OFFSET);
    for (int i = 0; i < inputs; i++) {
      REQUIRE(fabsf(step->mix.weights[o][i]) <= MAX_MIX_WEIGHT,
              "the mix weight %g is not within +-%d", step->mix.weights[o][i], MAX_MIX_WEIGHT);
    }
  }
  return AL_OK;
}

const al_descriptor al_mix_descriptor = {
    .most_inputs = AL_MAX_INPUTS,
    .validate = validate,
    .window = al_same_rows,
    .kernels = {AL_SIMD_KERNELS(mix)},
};
