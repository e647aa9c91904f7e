#include "tests/network_steps.h"

#include "cpu/positions.h"
#include "tests/random.h"

static al_dtype byte_type(void) { return one_in(2) ? AL_UINT8 : AL_INT8; }
static int32_t random_depth(void) { return random_between(1, one_in(2) ? 4 : 80); }

void make_lookup(test_step *test) {
  al_step *step = &test->step;
  const al_dtype dtype = one_in(4) ? any_type() : byte_type();
  const int32_t height = random_between(1, 4), width = random_between(1, 200);
  step->input_count = 2;
  step->inputs[0] = packed_image(byte_type(), height, width, 1);
  step->inputs[1] = packed_image(dtype, 1, 256, 1);
  step->outputs[0] = packed_image(dtype, height, width, 1);
}

void make_pad(test_step *test) {
  al_step *step = &test->step;
  al_pad *pad = &step->pad;
  const al_dtype dtype = any_type();
  const int32_t height = random_between(1, 5), width = random_between(1, 12),
                depth = random_depth();
  pad->mode = one_in(2) ? AL_PAD_CONSTANT : (al_pad_mode)random_between(0, AL_PAD_SYMMETRIC);
  const int32_t most_channels = pad->mode == AL_PAD_CONSTANT && one_in(2) ? 5 : 0;
  pad->top = random_between(0, 7);
  pad->left = random_between(0, 7);
  pad->front = random_between(0, most_channels);
  fill_randomly(pad->value, AL_UINT8, sizeof pad->value, NOISE);
  const int32_t bottom = random_between(0, 7), right = random_between(0, 7);
  step->inputs[0] = packed_image(dtype, height, width, depth);
  step->outputs[0] = packed_image(dtype, pad->top + height + bottom, pad->left + width + right,
                                  pad->front + depth + random_between(0, most_channels));
}

// The indices are filled like any other input, so most of them are far outside.
void make_gather(test_step *test) {
  al_step *step = &test->step;
  const al_dtype dtype = any_type();
  const int32_t axes = random_between(1, 3), count = random_between(1, 12), width = random_depth();
  int32_t rows = 1;
  for (int k = 0; k < axes; k++) rows *= step->gather.lengths[k] = random_between(1, 4);
  step->input_count = 2;
  step->inputs[0] = packed_image(dtype, rows, width, 1);
  step->inputs[1] = packed_image(one_in(2) ? AL_INT32 : AL_INT64, count, axes, 1);
  step->outputs[0] = packed_image(dtype, count, width, 1);
}

static al_affine random_affine(al_dtype dtype) {
  const float factor = one_in(3) ? 0.5f : random_real(0.01f, 3);
  return (al_affine){factor, random_between(0, UINT8_MAX) - (dtype == AL_INT8 ? 128 : 0)};
}

// Returns how many windows there are.
static int32_t make_windows(int32_t size, int32_t *length, int32_t *stride, int32_t *before) {
  const bool whole = one_in(3);
  *length = whole ? size : random_between(1, 5);
  *stride = whole ? size : random_between(1, 3);
  *before = whole ? 0 : random_between(0, *length - 1);
  return (size + *before - 1) / *stride + 1;
}

void make_reduce(test_step *test) {
  al_step *step = &test->step;
  al_reduce *reduce = &step->reduce;
  const al_dtype from = one_in(10) ? AL_INT32 : one_in(2) ? AL_FLOAT32 : byte_type();
  const int32_t height = random_between(1, 7), width = random_between(1, 20),
                depth = random_depth();
  reduce->reduction = (al_reduction)random_between(0, AL_REDUCE_ARGMIN);
  const al_dtype to = !al_finds_place(reduce->reduction) ? from : one_in(2) ? AL_INT32 : AL_INT64;
  if (al_sums(reduce->reduction) && al_dtype_size(from) == 1 && !one_in(3)) {
    const al_affine affine = random_affine(from);
    reduce->factor = affine.factor;
    reduce->input_zero_point = affine.zero_point;
    reduce->output_zero_point = random_affine(from).zero_point;
  }
  const int32_t rows =
      make_windows(height, &reduce->height, &reduce->vertical_stride, &reduce->top);
  const int32_t columns =
      make_windows(width, &reduce->width, &reduce->horizontal_stride, &reduce->left);
  step->inputs[0] = packed_image(from, height, width, depth);
  step->outputs[0] = packed_image(to, rows, columns, depth);
}

static al_affine affine_if_possible(al_dtype dtype) {
  return dtype >= AL_UINT8 && dtype <= AL_INT16 && !one_in(8) ? random_affine(dtype)
                                                              : (al_affine){0};
}

void quantize_operands(al_step *step) {
  for (int i = 0; i < step->input_count; i++)
    step->elementwise.input_affines[i] = affine_if_possible(step->inputs[i].dtype);
  step->elementwise.output_affine = affine_if_possible(step->outputs[0].dtype);
}

void broadcast_inputs(al_step *step) {
  for (int i = 0; i < step->input_count; i++) {
    int32_t *shape = step->inputs[i].shape;
    for (int axis = 1; axis < 4; axis++) shape[axis] = one_in(3) ? 1 : shape[axis];
    step->inputs[i] = packed_image(step->inputs[i].dtype, shape[1], shape[2], shape[3]);
  }
}

void make_transposition(test_step *test) {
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

void make_quantized_program(test_step *test) {
  al_step *step = &test->step;
  al_elementwise *program = &step->elementwise;
  const al_operand image =
      packed_image(byte_type(), 3, random_between(1, 70), random_between(1, 4));
  step->inputs[0] = step->inputs[1] = step->outputs[0] = image;
  if (one_in(4)) step->outputs[0].dtype = byte_type();
  if (one_in(4)) {
    step->inputs[0] = packed_image(AL_FLOAT32, 3, image.shape[2], image.shape[3]);
    quantize_operands(step);
  } else if (one_in(2)) {
    fill_randomly(test->constants, AL_INT32, 1, NOISE);
    *program = (al_elementwise){2,
                                1,
                                {{AL_OP_CONSTANT, 0, 1, 0}, {AL_OP_XOR, 0, !one_in(8), 0}},
                                .constants = test->constants,
                                .is_integer = true};
  } else {
    step->input_count = 2;
    program->instructions[program->instruction_count++] =
        (al_instruction){AL_OP_ADD, 0, !one_in(8), 0};
    quantize_operands(step);
  }
}
