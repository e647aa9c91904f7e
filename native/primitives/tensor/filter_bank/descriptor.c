// The steps that the filter bank primitive takes, and the rows that they read.
#include "primitives/descriptor.h"

static al_status validate(const al_step *step, al_error *error) {
  const al_filter_bank *bank = &step->filter_bank;
  const al_operand *sound = &step->inputs[0], *output = &step->outputs[0];
  const bool takes = al_is_f32(step) || al_converts(step, AL_INT16, AL_FLOAT32);
  CHECK(al_check_types(takes, step, "a filter bank", error));
  CHECK(al_check_leading_axes(step, 2, error));
  REQUIRE(al_height(output) == 1, "a filter bank takes one row in a plane");
  REQUIRE(bank->length >= 4 && bank->length <= AL_MAX_FRAME_LENGTH &&
              !(bank->length & (bank->length - 1)),
          "a transform cannot have the length %d", bank->length);
  REQUIRE(bank->frame > 0 && bank->frame <= bank->length && bank->hop > 0 &&
              (int64_t)(al_width(output) - 1) * bank->hop + bank->frame <= al_row_length(sound),
          "the frames do not lie inside the sound and the transform");
  CHECK(al_check_table(step, bank->window, bank->frame, sizeof(float), "the window", error));
  CHECK(al_check_table(step, bank->roots, bank->length + 2, sizeof(float), "roots", error));
  const int64_t bands = al_channels(output);
  CHECK(al_check_table(step, bank->spans, 2 * bands, sizeof(int32_t), "bands", error));
  const int32_t *span = al_table_at(step, bank->spans);
  int64_t weights = 0;
  for (int32_t band = 0; band < bands; band++, span += 2) {
    REQUIRE(span[0] >= 0 && span[1] >= 0 && span[1] <= bank->length / 2 + 1 - span[0],
            "band %d lies outside the spectrum", band);
    weights += span[1];
  }
  return al_check_table(step, bank->weights, weights, sizeof(float), "weights", error);
}

const al_descriptor al_filter_bank_descriptor = {
    .most_inputs = 1,
    .validate = validate,
    .window = al_all_rows,
    .kernels = {[AL_ISA_REFERENCE] = al_reference_filter_bank},
};
