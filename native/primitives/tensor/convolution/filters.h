// A convolution step's sizes and weights, as validation and every kernel see them.
#pragma once

#include "primitives/kernel.h"
#include "primitives/operands.h"

enum { AL_IMAGE, AL_WEIGHTS, AL_BIAS, AL_RESIDUAL };

typedef struct {
  int32_t height, width;
  int32_t inputs, outputs;  // channels of one group
} al_filter_shape;

static inline al_filter_shape al_filter_shape_of(const al_step *step) {
  const int32_t *shape = step->inputs[AL_WEIGHTS].shape;
  return (al_filter_shape){shape[2], shape[3], shape[4], shape[1] / step->convolution.groups};
}

static inline ptrdiff_t al_filter_length(al_filter_shape shape) {
  return (ptrdiff_t)shape.height * shape.width * shape.inputs;
}

static inline bool al_is_quantized(const al_step *step) {
  return !al_is_float(step->inputs[AL_IMAGE].dtype);
}

static inline bool al_is_f16(const al_step *step) {
  return step->inputs[AL_IMAGE].dtype == AL_FLOAT16;
}

static inline bool al_gives_real_sums(const al_step *step) {
  return al_is_quantized(step) && step->outputs[0].dtype == AL_FLOAT32;
}

static inline const float *al_scales(const al_step *step) {
  return al_table_at(step, step->convolution.scales);
}

static inline bool al_has_hard_swish(const al_step *step) {
  return step->convolution.activation == AL_ACTIVATION_HARD_SWISH;
}

// NULL if the step has none.
static inline const uint8_t *al_activation_table(const al_step *step) {
  if (step->convolution.activation != AL_ACTIVATION_TABLE) return NULL;
  return al_table_at(step, step->convolution.activation_table);
}

static inline bool al_has_residual(const al_step *step) { return step->input_count > AL_RESIDUAL; }

// Whether no sum of two quantised bytes overflows a float or an int32 on its way to the output.
static inline bool al_sum_stays_in_range(const al_affine affines[3]) {
  const float most = 256 * (fabsf(affines[0].factor) + fabsf(affines[1].factor));
  return most * fabsf(affines[2].factor) < 0x1p30f;
}

// The input that lies at `position` on the axis of taps, or -1 for padding and the gaps between.
static inline int32_t al_input_at(const al_convolution_axis *axis, int32_t position, int32_t size) {
  if (position < 0) return -1;
  if (axis->spacing == 1) return position < size ? position : -1;
  return position % axis->spacing || position / axis->spacing >= size ? -1
                                                                      : position / axis->spacing;
}

// The weights and the bias of one plane.
typedef struct {
  al_rows weights, bias;
} al_filters;

// Whether every plane has the same filters, known when the plan is made, to be packed just once.
bool al_has_constant_filters(const al_step *step);
uint32_t al_packed_filters(const al_step *step);  // as `packed_inputs`

static inline al_filters al_filters_of(const al_rows *inputs) {
  return (al_filters){inputs[AL_WEIGHTS], inputs[AL_BIAS]};
}

// One output channel's weights in the order (y, x, input channel): as real numbers for a float
// image, and less their zero point for a quantised one. Each returns the channel's bias.
float al_read_float_filter(const al_step *step, const al_filters *filters, int32_t channel,
                           float *weights);
int32_t al_read_integer_filter(const al_step *step, const al_filters *filters, int32_t channel,
                               int16_t *weights);

al_range al_convolution_window(const al_step *step, int32_t input, al_range rows);
