#include "cpu/checks.h"

static al_status check_moved_type(const al_operand *source, const al_step *step, al_error *error) {
  REQUIRE(source->dtype == step->outputs[0].dtype, "moving elements cannot turn %s into %s",
          al_type_name(source->dtype), al_type_name(step->outputs[0].dtype));
  return AL_OK;
}

al_status al_check_lookup(const al_step *step, al_error *error) {
  const al_operand *input = &step->inputs[0], *table = &step->inputs[1];
  REQUIRE(step->input_count == 2, "a lookup takes an image and a table");
  REQUIRE(input->dtype == AL_UINT8 || input->dtype == AL_INT8, "a lookup cannot take %s",
          al_type_name(input->dtype));
  REQUIRE(al_same_shape(input, &step->outputs[0]), "a lookup's input and output differ in shape");
  REQUIRE(al_height(table) == 1 && al_row_length(table) == 256,
          "a table is one row of 256 elements");
  CHECK(al_check_shared_planes(step, 1, error));
  return check_moved_type(table, step, error);
}

al_status al_check_pad(const al_step *step, al_error *error) {
  const al_operand *input = &step->inputs[0], *output = &step->outputs[0];
  const al_pad *pad = &step->pad;
  const int64_t before[] = {0, pad->top, pad->left, pad->front};
  REQUIRE((unsigned)pad->mode <= AL_PAD_SYMMETRIC, "pad mode %d is unknown", (int)pad->mode);
  for (int axis = 0; axis < 4; axis++) {
    REQUIRE(before[axis] >= 0 && before[axis] + input->shape[axis] <= output->shape[axis],
            "the input does not lie inside the output on axis %d", axis);
  }
  REQUIRE(pad->mode == AL_PAD_CONSTANT || al_channels(input) == al_channels(output),
          "only a constant can pad the channels");
  CHECK(al_check_shared_planes(step, 0, error));
  return check_moved_type(input, step, error);
}

al_status al_check_gather(const al_step *step, al_error *error) {
  const al_operand *input = &step->inputs[0], *indices = &step->inputs[1];
  const al_operand *output = &step->outputs[0];
  REQUIRE(step->input_count == 2, "a gather takes a tensor and indices");
  REQUIRE(indices->dtype == AL_INT32 || indices->dtype == AL_INT64, "indices cannot be %s",
          al_type_name(indices->dtype));
  REQUIRE(al_height(indices) == al_height(output) && al_row_length(indices) <= AL_MAX_RANK,
          "a gather needs a row of at most %d indices for each output row", AL_MAX_RANK);
  REQUIRE(al_row_length(input) == al_row_length(output), "a gather's rows differ in length");
  double rows = 1;
  for (ptrdiff_t k = 0; k < al_row_length(indices); k++) {
    REQUIRE(step->gather.lengths[k] >= 1, "a gather's grid has an empty axis");
    rows *= step->gather.lengths[k];
  }
  REQUIRE(rows == al_height(input), "a grid of %g rows does not fit an input of %d", rows,
          al_height(input));
  for (int i = 0; i < 2; i++) CHECK(al_check_shared_planes(step, i, error));
  return check_moved_type(input, step, error);
}
