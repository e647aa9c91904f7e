// The steps that the pad primitive takes, and the rows that they read.
#include "primitives/descriptor.h"
#include "primitives/tensor/pad/positions.h"

static al_status validate(const al_step *step, al_error *error) {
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
  return al_check_moved_type(input, step, error);
}

static al_range window(const al_step *step, int32_t input, al_range rows) {
  const al_pad *pad = &step->pad;
  const int32_t height = al_height(&step->inputs[input]);
  al_range read = {height, 0};
  for (int32_t y = rows.begin; y < rows.end; y++) {
    const int32_t row = al_pad_position(pad->mode, y - pad->top, height);
    if (row < 0) continue;
    if (row < read.begin) read.begin = row;
    if (row >= read.end) read.end = row + 1;
  }
  if (read.begin < read.end) return read;
  return rows.begin < pad->top ? (al_range){0, 0} : (al_range){height, height};
}

const al_descriptor al_pad_descriptor = {
    .most_inputs = 1,
    .validate = validate,
    .window = window,
    .kernels = {AL_SIMD_KERNELS(pad)},
};
