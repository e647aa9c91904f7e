// Random valid convolution steps, of every shape that has a path of its own through the kernels.
#include "primitives/element.h"
#include "primitives/tensor/convolution/filters.h"
#include "tests/steps.h"

static int32_t random_raw(al_dtype dtype) {
  const int32_t above_lowest = one_in(3) ? 255 * random_between(0, 1) : random_between(0, 255);
  return above_lowest + (dtype == AL_INT8 ? INT8_MIN : 0);
}

static int32_t random_channel_count(int32_t most) {
  if (one_in(3)) return random_between(1, 4);
  return one_in(2) ? 8 * random_between(1, most / 8) : random_between(1, most);
}

// Returns the number of outputs, which may stop short of the input's end or reach past it.
static int32_t make_axis(al_convolution_axis *axis, int32_t inputs, int32_t taps, bool plain) {
  *axis = (al_convolution_axis){1, 1, 0, 1};
  if (plain && taps > 1) axis->before = random_between(0, 2);
  if (plain) return inputs;
  axis->stride = one_in(2) ? 1 : one_in(4) ? 3 : 2;
  axis->dilation = one_in(4) ? random_between(2, 4) : 1;
  axis->spacing = one_in(12) ? random_between(2, 3) : 1;
  axis->before = one_in(2) ? taps / 2 * axis->dilation : random_between(-1, 4);
  const int32_t outputs = inputs * axis->spacing / axis->stride + random_between(-1, 2);
  return outputs < 1 ? 1 : outputs;
}

static al_operand make_weights(al_dtype dtype, int32_t outputs, al_filter_shape shape) {
  al_operand weights = {
      .dtype = dtype, .rank = 5, .shape = {1, outputs, shape.height, shape.width, shape.inputs}};
  int64_t stride = (int64_t)al_dtype_size(dtype);
  for (int axis = 4; axis >= 1; axis--) {
    weights.strides[axis] = axis > 1 && one_in(8) ? -stride : stride;
    stride *= weights.shape[axis];
  }
  return weights;
}

static void make_numbers(test_step *test, al_filter_shape shape) {
  al_convolution *convolution = &test->step.convolution;
  const al_dtype image = test->step.inputs[AL_IMAGE].dtype,
                 weights = test->step.inputs[AL_WEIGHTS].dtype;
  const bool whole = !al_is_float(image), clamps = one_in(2), vast = one_in(3);
  const float usual = 0.01f / sqrtf((float)al_filter_length(shape));
  convolution->weight_zero = weights == AL_INT8 && !one_in(4) ? 0 : random_raw(weights);
  if (weights == AL_UINT8 && one_in(2)) convolution->weight_zero = random_between(127, 129);
  const int32_t outputs = al_channels(&test->step.outputs[0]);
  float *scales = add_table(test, &convolution->scales, (size_t)outputs * sizeof(float));
  for (int o = 0; o < outputs; o++) {
    const float tying = ldexpf(1, -random_between(0, 6));
    scales[o] = !whole               ? tying
                : one_in(8)          ? tying / 2
                : vast && one_in(16) ? 1e30f
                                     : random_real(0, usual);
  }
  if (!whole) {
    convolution->low = clamps ? -3 : -INFINITY;
    convolution->high = clamps && one_in(2) ? 40 : INFINITY;
    return;
  }
  convolution->input_zero = random_raw(image);
  convolution->output_zero = random_raw(image);
  const int32_t lowest = image == AL_INT8 ? INT8_MIN : 0;
  convolution->low = (float)(lowest + clamps * random_between(0, 140));
  convolution->high = (float)(lowest + 255 - clamps * random_between(0, 115));
}

static void add_activation(test_step *test) {
  al_convolution *convolution = &test->step.convolution;
  convolution->activation = AL_ACTIVATION_HARD_SWISH;
  if (!al_is_quantized(&test->step)) return;
  convolution->activation = AL_ACTIVATION_TABLE;
  uint8_t *table = add_table(test, &convolution->activation_table, 256);
  for (int i = 0; i < 256; i++) table[i] = (uint8_t)random_between(0, 255);
}

static void add_residual(al_step *step) {
  const al_operand *output = &step->outputs[0];
  const bool whole = al_is_quantized(step);
  al_residual *residual = &step->convolution.residual;
  const int32_t channels =
      whole || one_in(2) ? al_channels(output) : random_between(1, al_channels(output));
  step->input_count = AL_RESIDUAL + 1;
  step->inputs[AL_RESIDUAL] =
      packed_image(output->dtype, al_height(output), al_width(output), channels);
  residual->low = one_in(2) ? -INFINITY : -1;
  residual->high = one_in(2) ? INFINITY : 6;
  for (int i = 0; whole && i < 3; i++) {
    const float factor = one_in(2) ? 0.125f : random_real(0.01f, 0.2f);
    residual->affines[i] = (al_affine){i == 2 ? 0.5f / factor : factor, random_raw(output->dtype)};
  }
}

// As `transpose_conv2d` makes it.
static int32_t make_transposed_axis(al_convolution_axis *axis, int32_t inputs, int32_t taps) {
  *axis = (al_convolution_axis){1, 1, random_between(-1, taps), random_between(1, 3)};
  return inputs * axis->spacing + random_between(0, 2);
}

static void make_step(test_step *test) {
  al_step *step = &test->step;
  al_convolution *convolution = &step->convolution;
  const bool dense = one_in(8);  // as Winograd's method takes
  const bool whole = !dense && one_in(2), depthwise = !dense && one_in(2),
             pointwise = !depthwise && one_in(2);
  const al_dtype image = whole ? byte_type() : one_in(3) ? AL_FLOAT16 : AL_FLOAT32;
  const bool has_bytes = whole || (image == AL_FLOAT32 && one_in(6));
  const al_dtype weights = has_bytes ? byte_type() : one_in(6) ? AL_FLOAT16 : AL_FLOAT32;
  al_filter_shape shape = {1, 1, 1, one_in(5) ? random_between(2, 3) : 1};
  if (!pointwise) {
    shape.height = one_in(2) ? 3 : random_between(1, 5);
    shape.width = one_in(2) ? 3 : one_in(2) ? 5 : random_between(1, 9);
  }
  convolution->groups = depthwise ? random_channel_count(80) : one_in(6) ? random_between(2, 3) : 1;
  if (!depthwise) {
    shape.inputs = random_channel_count(pointwise ? 48 : 16);
    shape.outputs = random_channel_count(80);
  }
  const bool usual = depthwise && one_in(3);  // as in MobileNets
  if (usual) shape = (al_filter_shape){3, 3, 1, 1};
  if (dense) {
    convolution->groups = 1;
    shape = (al_filter_shape){3, 3, random_between(16, 27), random_between(16, 50)};
  }
  const int32_t height = dense ? random_between(3, 9) : random_between(1, one_in(4) ? 12 : 4);
  const int32_t width = dense       ? random_between(3, 20)
                        : one_in(5) ? 1
                                    : random_between(1, one_in(6) ? 70 : 12);
  const bool plain = dense ? !one_in(8) : usual ? one_in(2) : pointwise && !one_in(4);
  const bool transposed = !dense && !depthwise && !pointwise && one_in(2);
  al_convolution_axis *down = &convolution->vertical, *across = &convolution->horizontal;
  const int32_t rows = transposed ? make_transposed_axis(down, height, shape.height)
                                  : make_axis(down, height, shape.height, plain);
  const int32_t columns = transposed ? make_transposed_axis(across, width, shape.width)
                                     : make_axis(across, width, shape.width, plain);
  const int32_t outputs = convolution->groups * shape.outputs;
  step->input_count = one_in(5) ? 2 : 3;
  step->inputs[AL_IMAGE] = packed_image(image, height, width, convolution->groups * shape.inputs);
  step->inputs[AL_WEIGHTS] = make_weights(weights, outputs, shape);
  step->inputs[AL_BIAS] = packed_image(whole ? AL_INT32 : AL_FLOAT32, 1, 1, outputs);
  step->outputs[0] = packed_image(image, rows, columns, outputs);
  make_numbers(test, shape);
  if (whole && convolution->groups * down->spacing * across->spacing == 1 && one_in(4)) {
    step->outputs[0] = packed_image(AL_FLOAT32, rows, columns, outputs);
    convolution->low = -INFINITY;
    convolution->high = INFINITY;
    return;
  }
  if (one_in(4)) add_activation(test);
  if (one_in(3)) add_residual(step);
}

// The extremes of 8-bit products, which a narrow sum of two may not hold; or else weights as
// converters write them, with no -128.
static void adjust_bytes(const al_step *step, int input, uint8_t *bytes, size_t count) {
  const uint8_t lowest = step->inputs[input].dtype == AL_INT8 ? 0x80 : 0;
  const bool extreme = one_in(3), narrow = input == AL_WEIGHTS && one_in(2);
  for (size_t i = 0; i < count; i++) {
    if (extreme && !one_in(4)) bytes[i] = lowest;
    if (narrow && bytes[i] == lowest) bytes[i]++;
  }
}

// Makes floats small whole numbers, whose sums are exact in any order, and biases modest. A float16
// kernel that keeps the taps' order must also round as the reference does.
static void adjust_input(const al_step *step, int input, void *elements, size_t bytes) {
  const al_dtype dtype = step->inputs[input].dtype;
  const size_t size = al_dtype_size(dtype);
  if (size == 1) adjust_bytes(step, input, elements, bytes);
  if (size == 1 || (dtype == AL_INT32 && one_in(8))) return;
  const al_filter_shape shape = al_filter_shape_of(step);
  const bool may_regroup = shape.height == 3 && shape.width == 3 && shape.inputs >= 16;
  const bool rounds = al_is_f16(step) && !may_regroup;
  const int32_t most = dtype == AL_INT32 ? 3000 : al_is_f16(step) ? 1 : 8;
  const ptrdiff_t count = (ptrdiff_t)(bytes / size);
  for (ptrdiff_t i = 0; i < count; i++) {
    al_write_element(dtype, elements, i,
                     rounds ? random_real(-2, 2) : (float)random_between(-most, most));
  }
  if (input == AL_IMAGE && one_in(4))
    al_write_element(dtype, elements, random_between(0, (int32_t)count - 1), NAN);
}

const test_steps convolution_test_steps = {.make = make_step, .adjust_input = adjust_input};
