#include "tests/refusals.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "primitives/kernel.h"
#include "tests/steps.h"

static int missed;

static test_step test;
static int32_t *first;
static float *weights;

static void make_valid_step(al_primitive primitive) {
  const al_operand image = packed_image(AL_UINT8, 4, 4, 3);
  const al_taps taps = {3, {1, 2, 1}};
  al_resampling table = {.taps = 2};
  al_table mask;
  start_step(primitive, &test);
  first = add_table(&test, &table.first, 4 * sizeof *first);
  weights = add_table(&test, &table.weights, 8 * sizeof *weights);
  memcpy(add_table(&test, &mask, 3), (uint8_t[]){1, 0, 1}, 3);
  for (int i = 0; i < 4; i++) first[i] = i - 1;
  for (int i = 0; i < 8; i++) weights[i] = 0.5f;

  al_step step = test.step;
  step.inputs[0] = step.inputs[1] = step.outputs[0] = image;
  if (primitive == AL_PRIMITIVE_ELEMENTWISE) {
    step.elementwise = (al_elementwise){
        2, 3, {{AL_OP_CONSTANT, 0, 3, 0}, {AL_OP_ADD, 0, 1, 0}}, .constants = table.weights};
  } else if (primitive == AL_PRIMITIVE_MIX) {
    step.mix = (al_mix){.weights = {{1}}};
  } else if (primitive == AL_PRIMITIVE_STENCIL) {
    weights[0] = weights[1] = weights[2] = 1;
    step.stencil = (al_stencil){1, 3, table.weights, 3, {AL_BORDER_CONSTANT, 7}, false};
  } else if (primitive == AL_PRIMITIVE_RANK) {
    step.rank = (al_rank){3, 1, mask, 1, {AL_BORDER_CONSTANT, 7}};
  } else if (primitive == AL_PRIMITIVE_WARP) {
    step.input_count = 3;
    step.inputs[1] = step.inputs[2] = packed_image(AL_FLOAT32, 4, 4, 1);
    step.warp = (al_warp){.bilinear = true};
  } else if (primitive == AL_PRIMITIVE_YUV) {
    step.inputs[0] = packed_image(AL_UINT8, 6, 4, 1);
    step.yuv = (al_yuv){.input = AL_YUV_NV12};
  } else if (primitive == AL_PRIMITIVE_FILTER) {
    step.filter = (al_filter){taps, taps, 4, {AL_BORDER_CONSTANT, 7}, false};
  } else if (primitive == AL_PRIMITIVE_RESIZE) {
    step.resize = (al_resize){table, table, {AL_BORDER_CONSTANT, 7}};
  } else if (primitive == AL_PRIMITIVE_LOOKUP) {
    step.input_count = 2;
    step.inputs[1] = packed_image(AL_UINT8, 1, 256, 1);
  } else if (primitive == AL_PRIMITIVE_GATHER) {
    step.input_count = 2;
    step.inputs[1] = packed_image(AL_INT32, 4, 2, 1);
    step.gather = (al_gather){{2, 2}};
  } else if (primitive == AL_PRIMITIVE_REDUCE) {
    step.reduce = (al_reduce){AL_REDUCE_MEAN, 3, 3, 1, 1, 1, 1, 0, 0, 0, false};
  } else if (primitive == AL_PRIMITIVE_CONVOLUTION) {
    const al_convolution_axis axis = {1, 1, 1, 1};
    step.input_count = 4;
    step.inputs[3] = step.outputs[0];
    step.inputs[1] = (al_operand){AL_INT8, 5, {1, 3, 3, 3, 3}, .strides = {0, 27, 9, 3, 1}};
    step.inputs[2] = packed_image(AL_INT32, 1, 1, 3);
    step.convolution = (al_convolution){axis,
                                        axis,
                                        1,
                                        .high = 255,
                                        .scales = table.weights,
                                        .residual.affines = {{1, 0}, {1, 0}, {1, 0}}};
  }
  test.step = step;
}

static void expect(const al_step *step, al_isa isa, al_status expected, const char *words,
                   const char *change) {
  al_kernel_choice choice;
  al_error error = {0};
  if (al_choose_kernel(step, isa, &choice, &error) == expected && strstr(error.message, words))
    return;
  printf("FAIL %s: wanted \"%s\", got \"%s\"\n", change, words, error.message);
  missed++;
}

#define REFUSED(primitive, change, words)                       \
  do {                                                          \
    make_valid_step(AL_PRIMITIVE_##primitive);                  \
    al_step step;                                               \
    al_copy_step(&step, &test.step);                            \
    expect(&step, AL_ISA_PORTABLE, AL_OK, "", "no change");     \
    change;                                                     \
    expect(&step, AL_ISA_PORTABLE, AL_INVALID, words, #change); \
  } while (0)

static void resize_images(al_step *step, al_dtype dtype, int32_t height, int32_t width,
                          int32_t channels) {
  step->inputs[0] = step->outputs[0] = packed_image(dtype, height, width, channels);
}

static void break_operands(void) {
  REFUSED(COPY, step.primitive = 99, "primitive 99 is unknown");
  REFUSED(COPY, step.input_count = 2, "2 inputs");
  REFUSED(ELEMENTWISE, step.input_count = 0, "0 inputs");
  REFUSED(ELEMENTWISE, step.input_count = AL_MAX_INPUTS + 1, "5 inputs");
  REFUSED(COPY, step.output_count = 2, "2 outputs");
  REFUSED(COPY, step.inputs[0].dtype = AL_DTYPE_COUNT, "unknown type");
  REFUSED(COPY, step.inputs[0].dtype = AL_INT8, "cannot turn int8 into uint8");
  REFUSED(COPY, step.inputs[0].rank = AL_MAX_RANK + 1, "7 axes");
  REFUSED(COPY, (step.inputs[0].rank = 5, step.inputs[0].shape[4] = 1), "the output has 4");
  REFUSED(MIX, (step.inputs[0].rank = 5, step.inputs[0].shape[4] = 1), "not planes, height");
  REFUSED(COPY, step.outputs[0].shape[1] = 0, "at least 1");
  REFUSED(COPY, step.outputs[0].shape[3] = 2, "axis 3 has length 3 in input 0 but 2");
  REFUSED(COPY, resize_images(&step, AL_UINT8, 1, INT32_MAX, 2), "more than");
  REFUSED(FILTER, resize_images(&step, AL_UINT8, INT32_MAX, 1, 1), "too large");
  REFUSED(RESIZE, resize_images(&step, AL_UINT8, 4, 1 << 26, 3), "too large");
  REFUSED(FILTER, step.inputs[0].strides[2] = 4, "not contiguous");
  REFUSED(FILTER, step.outputs[0].strides[3] = -1, "not contiguous");
  REFUSED(ELEMENTWISE, (resize_images(&step, AL_INT16, 4, 4, 3), step.inputs[0].strides[1]++),
          "no multiple");
}

static void break_programs(void) {
  REFUSED(ELEMENTWISE, step.inputs[0].shape[1] = 3, "axis 1");
  REFUSED(ELEMENTWISE, resize_images(&step, AL_INT32, 4, 4, 3), "cast it first");
  REFUSED(ELEMENTWISE, step.elementwise.instruction_count = 17, "not 17");
  REFUSED(ELEMENTWISE, (step.elementwise.instruction_count = 0, step.input_count = 2), "one input");
  REFUSED(ELEMENTWISE, step.elementwise.instructions[1].opcode = AL_OP_COUNT, "unknown opcode");
  REFUSED(ELEMENTWISE, step.elementwise.instructions[1].a = -1, "reads a register");
  REFUSED(ELEMENTWISE, step.elementwise.instructions[1].b = 2, "reads a register");
  REFUSED(ELEMENTWISE, step.elementwise.instructions[0].b = 0, "0 constants for 3 channels");
  REFUSED(ELEMENTWISE, step.elementwise.instructions[0].a = INT32_MAX, "reads outside");
  REFUSED(ELEMENTWISE, step.elementwise.constants = UINT32_MAX, "missing");
  REFUSED(MIX, resize_images(&step, AL_UINT8, 4, 4, 5), "5 channels");
  REFUSED(MIX, resize_images(&step, AL_INT16, 4, 4, 3), "cannot turn int16");
  REFUSED(MIX, step.mix.weights[2][1] = NAN, "mix weight");
}

static void break_movements(void) {
  REFUSED(LOOKUP, step.input_count = 1, "an image and a table");
  REFUSED(LOOKUP, step.inputs[1].shape[2] = 255, "256 elements");
  REFUSED(LOOKUP, resize_images(&step, AL_INT16, 4, 4, 3), "cannot take int16");
  REFUSED(LOOKUP, step.outputs[0].shape[1] = 5, "differ in shape");
  REFUSED(PAD, step.pad.left = 1, "inside the output on axis 2");
  REFUSED(PAD, step.pad.top = -1, "inside the output on axis 1");
  REFUSED(PAD, step.outputs[0].dtype = AL_INT8, "cannot turn uint8 into int8");
  REFUSED(PAD, step.outputs[0].shape[0] = 2, "axis 0");
  REFUSED(GATHER, step.gather.lengths[1] = 3, "6 rows");
  REFUSED(GATHER, step.gather.lengths[0] = -2, "empty axis");
  REFUSED(GATHER, step.inputs[1].dtype = AL_FLOAT32, "cannot be float32");
  REFUSED(GATHER, step.inputs[1].shape[1] = 3, "for each output row");
  REFUSED(REDUCE, step.reduce.top = 3, "wholly outside");
  REFUSED(REDUCE, step.reduce.horizontal_stride = INT32_MAX, "wholly outside");
  REFUSED(REDUCE, step.reduce.reduction = AL_REDUCE_ARGMAX, "cannot turn uint8 into uint8");
  REFUSED(REDUCE, (step.reduce.factor = 1, step.reduce.output_zero_point = 256), "zero point");
  REFUSED(ELEMENTWISE, step.elementwise.instructions[1].opcode = AL_OP_XOR, "unknown opcode");
  REFUSED(ELEMENTWISE, step.elementwise.instructions[1].c = 2, "reads a register");
  REFUSED(ELEMENTWISE, step.elementwise.output_affine.factor = NAN, "factor is");
}

static void break_taps(void) {
  REFUSED(FILTER, step.outputs[0].dtype = AL_INT8, "cannot turn uint8 into int8");
  REFUSED(FILTER, step.filter.vertical.count = 2, "odd number of vertical taps");
  REFUSED(FILTER, step.filter.horizontal.count = AL_MAX_TAPS + 2, "not 65");
  REFUSED(FILTER, step.filter.vertical.weights[0] = 0.5f, "whole numbers");
  REFUSED(FILTER, step.filter.vertical.weights[0] = INFINITY, "tap 0 is inf");
  REFUSED(FILTER, step.filter.horizontal.weights[0] = -254, "sum to 257");
  REFUSED(FILTER, step.filter.shift = 25, "not 25");
  REFUSED(FILTER, resize_images(&step, AL_FLOAT32, 4, 4, 3), "shift of a float32 filter");
  REFUSED(FILTER, step.filter.border.mode = (al_border_mode)3, "border mode 3");
  REFUSED(FILTER, step.filter.border.value = 256, "uint8 cannot hold");
  REFUSED(RESIZE, step.resize.border.value = 0.5f, "uint8 cannot hold");
  REFUSED(RESIZE, step.resize.vertical.first = step.table_bytes, "missing");
  REFUSED(RESIZE, step.resize.horizontal.taps = 0, "0 horizontal taps");
  REFUSED(RESIZE, first[3] = INT32_MAX, "too far outside");
  REFUSED(RESIZE, first[0] = INT32_MIN, "too far outside");
  REFUSED(RESIZE, first[2] = -1, "starts before");
  REFUSED(RESIZE, weights[3] = NAN, "has the weight");
  REFUSED(RESIZE, weights[7] = 0.6f, "sum to 1.1");
  REFUSED(RESIZE, resize_images(&step, AL_INT16, 4, 4, 3), "cannot turn int16");
  REFUSED(RESIZE, step.outputs[0] = packed_image(AL_UINT8, 4, 4, 1), "axis 3");
}

static void break_convolutions(void) {
  REFUSED(CONVOLUTION, step.input_count = 1, "needs weights");
  REFUSED(CONVOLUTION, step.inputs[1].rank = 4, "not 5");
  REFUSED(CONVOLUTION, step.inputs[1].shape[0] = 2, "planes");
  REFUSED(CONVOLUTION, step.inputs[1].shape[4] = 4, "turn 4 channels");
  REFUSED(CONVOLUTION, step.inputs[1].dtype = AL_BOOL, "weights' type");
  REFUSED(CONVOLUTION, step.inputs[2] = packed_image(AL_INT32, 1, 1, 2), "each of 3 channels");
  REFUSED(CONVOLUTION, step.inputs[2].dtype = AL_FLOAT32, "bias's type");
  REFUSED(CONVOLUTION, step.convolution.groups = 0, "0 groups");
  REFUSED(CONVOLUTION, step.convolution.vertical.stride = 0, "at least 1");
  REFUSED(CONVOLUTION, step.convolution.horizontal.before = INT32_MIN, "past the limit");
  REFUSED(CONVOLUTION, step.convolution.low = NAN, "clamped");
  REFUSED(CONVOLUTION, step.convolution.output_zero = -1, "zero point");
  REFUSED(CONVOLUTION, step.convolution.weight_zero = 128, "zero point 128");
  REFUSED(CONVOLUTION, step.convolution.scales = step.table_bytes, "missing");
  REFUSED(CONVOLUTION, weights[2] = INFINITY, "channel 2");
  REFUSED(CONVOLUTION, step.inputs[3].shape[1]--, "residual's type or shape");
  REFUSED(CONVOLUTION, step.convolution.residual.low = NAN, "sum cannot be clamped");
  REFUSED(CONVOLUTION, step.convolution.residual.affines[1].zero_point = -1, "outside its type");
  REFUSED(CONVOLUTION, step.convolution.residual.affines[2].factor = 1e30f, "too far apart");
}

static void break_vision(void) {
  REFUSED(MIX, step.input_count = 2, "6 channels");
  REFUSED(MIX, step.mix.offsets[1] = INFINITY, "mix offset");
  REFUSED(STENCIL, step.stencil.width = 2, "odd");
  REFUSED(STENCIL, step.stencil.height = -1, "odd");
  REFUSED(STENCIL, step.stencil.weights = step.table_bytes, "missing");
  REFUSED(STENCIL, weights[1] = 0.5f, "whole numbers");
  REFUSED(STENCIL, step.stencil.divisor = 0, "divisor");
  REFUSED(RANK, step.rank.width = AL_MAX_WINDOW + 2, "at most 63");
  REFUSED(RANK, step.table_bytes--, "ends past");
  REFUSED(STENCIL, step.stencil.weights++, "not aligned");
  REFUSED(RANK, step.rank.index = 2, "no rank 2");
  REFUSED(RANK, step.rank.border.value = 256, "border value");
  REFUSED(WARP, step.input_count = 2, "six floats");
  REFUSED(WARP, step.inputs[2] = packed_image(AL_FLOAT32, 4, 3, 1), "the output's size");
  REFUSED(WARP, resize_images(&step, AL_INT16, 4, 4, 3), "cannot turn int16");
  REFUSED(WARP, step.inputs[0] = packed_image(AL_UINT8, 1, 70000, 3), "65536 pixels");
  REFUSED(YUV, step.yuv.input = 9, "packing 9 is unknown");
  REFUSED(YUV, step.inputs[0].shape[1] = 7, "does not fit");
  REFUSED(YUV, step.inputs[0].shape[1] = 3, "different sizes");
  REFUSED(YUV, step.yuv.offsets[2] = step.yuv.weights[2][1] = 20000, "overflow");
  REFUSED(HSV, step.outputs[0] = packed_image(AL_UINT8, 4, 4, 4), "makes 3 channels");
  REFUSED(REDUCE, step.reduce.pairs = true, "gives pairs");
}

int count_missed_refusals(void) {
  break_operands();
  break_programs();
  break_movements();
  break_taps();
  break_convolutions();
  break_vision();
  make_valid_step(AL_PRIMITIVE_COPY);
  expect(&test.step, AL_ISA_COUNT, AL_INVALID, "is unknown", "no such set");
  for (al_isa isa = 0; isa < AL_ISA_COUNT; isa++) {
    expect(&test.step, isa, AL_OK, "", "planning for any set");
    if (al_kernel_at(isa, AL_PRIMITIVE_COPY, -1) || al_kernel_at(isa, AL_PRIMITIVE_COPY, 99)) {
      printf("FAIL %s has a kernel outside its list\n", al_isa_name(isa));
      missed++;
    }
  }
  return missed;
}
