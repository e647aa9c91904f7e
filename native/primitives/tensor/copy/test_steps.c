// Random valid copy steps.
#include "tests/steps.h"

// Strides within a row: packed or padded, in either direction, and for a source also broadcast.
static void scatter_axes(al_operand *operand, bool is_source) {
  const bool transposed = one_in(5);
  int64_t stride = (int64_t)al_dtype_size(operand->dtype);
  for (int i = 0; i < operand->rank - 2; i++) {
    const int axis = transposed ? 2 + i : operand->rank - 1 - i;
    if (one_in(4)) stride += random_between(1, 9);
    operand->strides[axis] = is_source && one_in(6) ? 0 : one_in(8) ? -stride : stride;
    stride *= operand->shape[axis];
  }
}

static void make_copy(test_step *test) {
  al_operand *input = &test->step.inputs[0], *output = &test->step.outputs[0];
  if (one_in(4)) {  // a mirror image
    *input = *output = packed_image(any_type(), 2, random_width(), random_channels());
    input->strides[2] = -input->strides[2];
    return;
  }
  *input = packed_image(any_type(), random_between(1, 4), 1, 1);
  input->rank = random_between(4, AL_MAX_RANK);
  for (int axis = 2; axis < input->rank; axis++) input->shape[axis] = random_between(1, 5);
  *output = *input;
  scatter_axes(input, true);
  scatter_axes(output, false);
}

static void make_transposition(test_step *test) {
  const al_dtype dtype = one_in(2) ? AL_UINT8 : AL_FLOAT32;
  const int32_t width = random_between(3, 40), depth = random_between(3, 40);
  al_operand *input = &test->step.inputs[0];
  if (one_in(2)) {  // a quarter turn of pixels that have a third axis
    *input = test->step.outputs[0] = packed_image(AL_UINT8, 2, 2 * width, 2 * depth);
    al_operand *output = &test->step.outputs[0];
    const int64_t bytes = random_between(1, 4);
    input->rank = output->rank = 5;
    input->shape[4] = output->shape[4] = (int32_t)bytes;
    input->strides[4] = output->strides[4] = 1;
    output->strides[2] *= bytes;
    output->strides[3] *= bytes;
    input->strides[2] = one_in(2) ? bytes : -bytes;
    input->strides[3] = (one_in(2) ? bytes : -bytes) * 2 * width;
    return;
  }
  *input = test->step.outputs[0] = packed_image(dtype, 2, width, depth);
  input->strides[2] = input->strides[3];
  input->strides[3] *= width;
}

static void make_step(test_step *test) { (one_in(5) ? make_transposition : make_copy)(test); }

const test_steps copy_test_steps = {.make = make_step, .moves_bytes = al_is_any_step};
