// The steps that the non max suppression primitive takes, and the rows that they read.
#include "primitives/descriptor.h"

static al_status validate(const al_step *step, al_error *error) {
  CHECK(al_check_float_matrices(step, 3, error));
  const al_non_max_suppression *options = &step->non_max_suppression;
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

const al_descriptor al_non_max_suppression_descriptor = {
    .most_inputs = 3,
    .validate = validate,
    .window = al_all_rows,
    .kernels = {[AL_ISA_REFERENCE] = al_reference_non_max_suppression},
};
