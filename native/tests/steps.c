#include "tests/steps.h"

#include <math.h>
#include <string.h>

#include "cpu/geometry.h"
#include "cpu/opcodes.h"
#include "tests/feature_steps.h"
#include "tests/network_steps.h"
#include "tests/random.h"

al_operand packed_image(al_dtype dtype, int32_t height, int32_t width, int32_t channels) {
  const int64_t size = (int64_t)al_dtype_size(dtype), row = size * width * channels;
  return (al_operand){.dtype = dtype,
                      .rank = 4,
                      .shape = {1, height, width, channels},
                      .strides = {row * height, row, size * channels, size}};
}

// Tiny, near a multiple of a vector or tile, or anything.
int32_t random_width(void) {
  if (one_in(4)) return random_between(1, 5);
  if (one_in(3)) return (8 << random_between(0, 6)) + random_between(-1, 1);
  return random_between(1, 300);
}

int32_t random_channels(void) {
  static const int32_t usual[] = {1, 1, 1, 3, 3, 4, 2};
  return one_in(8) ? random_between(5, 11) : usual[random_between(0, 6)];
}

al_dtype any_type(void) { return (al_dtype)random_between(0, AL_DTYPE_COUNT - 1); }
al_dtype pixel_type(void) { return one_in(3) ? AL_FLOAT32 : AL_UINT8; }

static al_dtype register_type(void) {
  static const al_dtype usual[] = {AL_UINT8, AL_INT16, AL_FLOAT32};
  static const al_dtype rare[] = {AL_BOOL, AL_INT8, AL_UINT16, AL_FLOAT16};
  return one_in(4) ? rare[random_between(0, 3)] : usual[random_between(0, 2)];
}

static al_dtype integer_type(void) {
  return one_in(2) ? AL_INT32 : (al_dtype)random_between(AL_BOOL, one_in(4) ? AL_INT64 : AL_INT32);
}

al_border random_border(al_dtype dtype) {
  const int32_t highest = dtype == AL_BOOL ? 1 : dtype == AL_INT8 ? INT8_MAX : UINT8_MAX;
  const al_border_mode mode = (al_border_mode)random_between(0, AL_BORDER_REFLECT);
  return (al_border){mode, (float)random_between(0, highest)};
}

static void set_images(al_step *step, al_dtype from, al_dtype to, int32_t channels) {
  const int32_t height = random_between(1, 9), width = random_width();
  step->inputs[0] = packed_image(from, height, width, channels);
  step->outputs[0] = packed_image(to, height, width, channels);
}

// Tall enough for several walks, and at times wide enough to align their stores.
void set_walked_images(al_step *step, al_dtype to) {
  const int32_t height = random_between(1, 19), channels = random_channels();
  const int32_t width = random_between(64, one_in(4) ? 1300 : 200) / channels;
  step->inputs[0] = packed_image(AL_UINT8, height, width, channels);
  step->outputs[0] = packed_image(to, height, width, channels);
}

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

static float random_constant(void) {
  if (one_in(3)) return (float)random_between(-2, 257);
  return one_in(2) ? random_real(-20, 280) : (float)random_between(-6, 6) / 2;
}

static void add_instruction(al_step *step, al_opcode opcode, int32_t a, int32_t b) {
  al_elementwise *program = &step->elementwise;
  program->instructions[program->instruction_count++] = (al_instruction){opcode, a, b, 0};
}

static void add_random_instruction(al_step *step, al_opcode highest) {
  al_opcode opcode;
  do {
    opcode = one_in(6) ? AL_OP_CONSTANT : (al_opcode)random_between(0, highest);
  } while (!al_has_opcode(step->elementwise.is_integer, opcode) ||
           (highest == AL_OP_SQRT && (opcode == AL_OP_FLOOR_DIVIDE || opcode == AL_OP_NEGATE)));
  const int32_t last = step->input_count + step->elementwise.instruction_count - 1;
  if (opcode == AL_OP_CONSTANT) {
    const int32_t count = one_in(2) ? 1 : step->outputs[0].shape[3];
    add_instruction(step, opcode, random_between(0, MAX_TEST_CONSTANTS - count), count);
    return;
  }
  const int32_t a = one_in(2) ? last : random_between(0, last);
  add_instruction(step, opcode, a, random_between(0, last));
  step->elementwise.instructions[step->elementwise.instruction_count - 1].c =
      random_between(0, last);
}

// The programs that have kernels of their own, and near misses that must not get those kernels.
static al_dtype write_common_program(al_step *step) {
  static const int32_t choices[] = {0, 0, 1, 2, 3, 3};
  const int32_t choice = choices[random_between(0, 5)];
  const bool miss = one_in(4);
  step->input_count = choice == 0 ? 1 : 2;
  if (choice == 0) {
    add_instruction(step, AL_OP_CONSTANT, 0, 1);
    add_instruction(step, AL_OP_GREATER, miss ? 1 : 0, miss ? 0 : 1);
    add_instruction(step, AL_OP_CONSTANT, 1, one_in(8) ? step->outputs[0].shape[3] : 1);
    add_instruction(step, AL_OP_MULTIPLY, 2, 3);
  } else if (choice == 1) {
    add_instruction(step, AL_OP_ABS, 0, 0);
    add_instruction(step, AL_OP_ABS, miss ? 0 : 1, 0);
    add_instruction(step, AL_OP_ADD, 2, 3);
  } else {
    add_instruction(step, choice == 2 ? AL_OP_ADD : AL_OP_MULTIPLY, 0, miss ? 0 : 1);
    if (choice == 3 && one_in(2)) {
      add_instruction(step, AL_OP_CONSTANT, 0, 1);
      add_instruction(step, AL_OP_MULTIPLY, 2, 3);
    }
  }
  return one_in(6) ? register_type() : choice == 1 ? AL_INT16 : AL_UINT8;
}

static void make_elementwise(test_step *test) {
  al_step *step = &test->step;
  if (one_in(6)) {
    make_byte_program(step);
    return;
  }
  al_dtype types[AL_MAX_INPUTS], output_type = one_in(8) ? any_type() : register_type();
  for (int i = 0; i < AL_MAX_INPUTS; i++) types[i] = register_type();
  for (int i = 0; i < MAX_TEST_CONSTANTS; i++) test->constants[i] = random_constant();
  step->elementwise =
      (al_elementwise){.constant_count = MAX_TEST_CONSTANTS, .constants = test->constants};
  set_images(step, AL_UINT8, AL_UINT8, random_channels());
  if (one_in(3)) {
    types[0] = types[1] = output_type = write_common_program(step);
    if (step->input_count == 1 && one_in(2)) types[0] = AL_INT16;
    if (step->input_count == 2) test->constants[0] = one_in(2) ? 1.0f / 256 : random_real(0, 0.01f);
  } else if (one_in(4)) {
    if (one_in(4)) types[0] = any_type();
  } else {
    step->input_count = random_between(1, AL_MAX_INPUTS);
    step->elementwise.is_integer = one_in(3);
    if (step->elementwise.is_integer) {
      for (int i = 0; i < AL_MAX_INPUTS; i++) types[i] = integer_type();
      output_type = integer_type();
    }
    const int32_t count = random_between(1, one_in(4) ? AL_MAX_INSTRUCTIONS : 3);
    const al_opcode highest = one_in(2) ? AL_OP_SQRT : AL_OP_COUNT - 1;  // at times, a chain
    for (int k = 0; k < count; k++) add_random_instruction(step, highest);
  }
  const int32_t *shape = step->outputs[0].shape;
  for (int i = 0; i < step->input_count; i++)
    step->inputs[i] = packed_image(types[i], shape[1], shape[2], shape[3]);
  step->outputs[0] = packed_image(output_type, shape[1], shape[2], shape[3]);
  const bool fits_registers = types[0] == AL_FLOAT32 || al_dtype_size(types[0]) <= 2;
  if (!step->elementwise.is_integer && fits_registers && one_in(4)) quantize_operands(step);
  if (!al_is_conversion(step) && one_in(4)) broadcast_inputs(step);
}

static void make_mix(test_step *test) {
  al_step *step = &test->step;
  const al_dtype dtype = pixel_type();
  const float limit = one_in(5) ? 4 : 1, lowest = one_in(2) ? 0 : -limit;
  set_images(step, dtype, dtype, random_between(one_in(4) ? 1 : 3, AL_MAX_MIX_CHANNELS));
  const int32_t *shape = step->inputs[0].shape;
  step->outputs[0] = packed_image(dtype, shape[1], shape[2], one_in(6) ? random_between(2, 4) : 1);
  for (int o = 0; o < AL_MAX_MIX_CHANNELS; o++) {
    for (int i = 0; i < AL_MAX_MIX_CHANNELS; i++)
      step->mix.weights[o][i] = random_real(lowest, limit);
    step->mix.offsets[o] = one_in(5) ? random_real(-300, 300) : 0;
  }
  if (one_in(2)) make_picking_mix(step);
}

// Shares out `magnitude` among the taps, one unit at a time.
static void make_taps(al_taps *taps, int32_t magnitude, bool signs, float unit) {
  taps->count = 1 + 2 * random_between(0, one_in(8) ? AL_MAX_TAPS / 2 : 4);
  for (int32_t i = 0; i < magnitude; i++) taps->weights[random_between(0, taps->count - 1)] += unit;
  for (int32_t k = 0; k < taps->count; k++) {
    if (signs && one_in(2)) taps->weights[k] = -taps->weights[k];
  }
}

// Binomial or gradient taps down, now and then spoiled, and any small taps along.
static void make_binomial(al_filter *filter, al_dtype to) {
  static const al_taps lists[] = {
      {3, {1, 2, 1}}, {3, {-1, 0, 1}}, {5, {1, 4, 6, 4, 1}}, {5, {-1, -2, 0, 2, 1}}};
  filter->vertical = lists[random_between(0, 3)];
  const int32_t count = filter->vertical.count, highest = one_in(6) ? 70 : 5,
                lowest = one_in(2) ? 0 : -5;
  if (one_in(8)) filter->vertical.weights[random_between(0, count - 1)]++;
  filter->horizontal = (al_taps){.count = count};
  for (int32_t k = 0; k < count; k++)
    filter->horizontal.weights[k] = (float)random_between(lowest, k % 2 ? highest : 5);
  if (one_in(2)) filter->horizontal.weights[count / 2] = 0;
  filter->shift = (to == AL_INT16) != one_in(6) ? 0 : random_between(1, 9);
}

static void make_filter(test_step *test) {
  al_step *step = &test->step;
  al_filter *filter = &step->filter;
  const al_dtype dtype = pixel_type();
  const bool real = dtype == AL_FLOAT32, signs = one_in(2);
  const int32_t vertical_bits = random_between(0, 8), horizontal_bits = random_between(0, 8);
  set_images(step, dtype, !real && one_in(2) ? AL_INT16 : dtype, random_channels());
  const int32_t vertical = one_in(4) ? random_between(0, 256) : 1 << vertical_bits,
                horizontal = 1 << horizontal_bits;
  make_taps(&filter->vertical, one_in(50) ? 0 : vertical, signs, real ? 1.0f / 257 : 1);
  make_taps(&filter->horizontal, horizontal, signs, real ? 0.9f / (float)horizontal : 1);
  filter->shift = real || one_in(3) ? 0
                  : one_in(3)       ? random_between(0, 24)
                                    : vertical_bits + horizontal_bits;
  if (!real && one_in(2)) {
    const al_dtype to = step->outputs[0].dtype;
    make_binomial(filter, to);
    if (one_in(2)) set_walked_images(step, to);
  }
  filter->border = random_border(dtype);
}

// Taps centred on each output, as a real resize has them, with random weights of which some are 0.
static al_resampling make_resampling(resampling_tables *tables, int32_t inputs, int32_t outputs,
                                     int32_t taps) {
  const int32_t nudge = one_in(4) ? random_between(-1, 1) * random_between(1, inputs) : 0;
  const bool ties = one_in(3);
  for (int32_t i = 0; i < outputs; i++) {
    tables->first[i] = (2 * i + 1) * inputs / (2 * outputs) - taps / 2 + nudge;
    float *weights = tables->weights + i * taps, sum = 0;
    for (int32_t k = 0; k < taps; k++)
      sum += weights[k] = ties ? (float)random_between(0, 3) : random_real(0, 1);
    if (sum == 0) sum = weights[0] = 1;
    for (int32_t k = 0; k < taps; k++) weights[k] /= sum;
  }
  return (al_resampling){taps, tables->first, tables->weights};
}

// The mean of two, or a pyramid's blur.
static al_resampling make_halving(resampling_tables *tables, int32_t outputs, int32_t taps) {
  static const float blur[] = {1, 4, 6, 4, 1};
  for (int32_t i = 0; i < outputs; i++) {
    tables->first[i] = 2 * i - (taps - 1) / 2;
    for (int32_t k = 0; k < taps; k++)
      tables->weights[taps * i + k] = taps == 2 ? 0.5f : blur[k] / 16;
  }
  return (al_resampling){taps, tables->first, tables->weights};
}

static int32_t random_taps(int32_t inputs, int32_t outputs) {
  if (one_in(2)) return 2;
  return one_in(2) ? random_between(1, 5)
                   : (int32_t)fminf(MAX_TEST_TAPS, (float)(inputs / outputs + 2));
}

static void make_resize(test_step *test) {
  al_step *step = &test->step;
  al_resize *resize = &step->resize;
  const bool picks = one_in(4), halves = !picks && one_in(3);
  const al_dtype dtype = picks && one_in(2) ? any_type() : pixel_type();
  const int32_t channels = random_channels(), rows = random_between(1, 9), columns = random_width();
  // Halving an odd size reaches the border if it rounds up.
  const int32_t height =
      halves ? 2 * rows + random_between(-1, 2) / 2 : random_between(1, one_in(8) ? 40 : 9);
  const int32_t width = halves ? 2 * columns + random_between(-1, 1) : random_width();
  step->inputs[0] = packed_image(dtype, height, width, channels);
  step->outputs[0] = packed_image(dtype, rows, columns, channels);
  if (halves) {
    const int32_t taps = one_in(2) ? 2 : 5;
    resize->vertical = make_halving(&test->vertical, rows, taps);
    resize->horizontal = make_halving(&test->horizontal, columns, taps);
  } else {
    const int32_t taps = picks ? 1 : one_in(4) ? 2 : 0;
    resize->vertical =
        make_resampling(&test->vertical, height, rows, taps ? taps : random_taps(height, rows));
    resize->horizontal = make_resampling(&test->horizontal, width, columns,
                                         taps ? taps : random_taps(width, columns));
  }
  resize->border = random_border(dtype);
}

void make_random_step(al_primitive primitive, test_step *test) {
  static void (*const makers[AL_PRIMITIVE_COUNT])(test_step *) = {
      make_copy,
      make_elementwise,
      make_mix,
      make_filter,
      make_resize,
      make_convolution,
      [AL_PRIMITIVE_LOOKUP] = make_lookup,
      [AL_PRIMITIVE_PAD] = make_pad,
      [AL_PRIMITIVE_GATHER] = make_gather,
      [AL_PRIMITIVE_REDUCE] = make_reduce,
      [AL_PRIMITIVE_LSTM] = make_lstm,
      [AL_PRIMITIVE_FFT] = make_fft,
      [AL_PRIMITIVE_SUPPRESS] = make_suppress,
      [AL_PRIMITIVE_STENCIL] = make_stencil,
      [AL_PRIMITIVE_RANK] = make_rank,
      [AL_PRIMITIVE_WARP] = make_warp,
      [AL_PRIMITIVE_HISTOGRAM] = make_histogram,
      [AL_PRIMITIVE_SCAN] = make_scan,
      [AL_PRIMITIVE_RIDGES] = make_ridges,
      [AL_PRIMITIVE_ARCS] = make_arcs,
      [AL_PRIMITIVE_HYSTERESIS] = make_hysteresis,
      [AL_PRIMITIVE_COLLECT] = make_collect,
      [AL_PRIMITIVE_TRACK] = make_track,
      [AL_PRIMITIVE_YUV] = make_yuv,
      [AL_PRIMITIVE_HSV] = make_hsv,
  };
  memset(&test->step, 0, sizeof test->step);
  test->step.primitive = primitive;
  test->step.input_count = test->step.output_count = 1;
  if (primitive == AL_PRIMITIVE_COPY && one_in(5)) {
    make_transposition(test);
  } else if (primitive == AL_PRIMITIVE_ELEMENTWISE && one_in(6)) {
    make_quantized_program(test);
  } else if (primitive == AL_PRIMITIVE_REDUCE && one_in(4)) {
    make_pixel_reduce(test);
  } else {
    makers[primitive](test);
  }
}
