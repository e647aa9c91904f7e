// Kernels check nothing, so whatever could make one misbehave is refused here.
#include "cpu/validate.h"

#include <math.h>

#include "cpu/checks.h"
#include "cpu/convolution.h"
#include "cpu/element.h"
#include "cpu/features.h"
#include "cpu/geometry.h"

// Keeps every position, tap count and byte offset in a filter or resize well inside int32.
enum { MAX_IMAGE_EXTENT = 1 << 26 };
enum { MAX_TAP_MAGNITUDE = 256, MAX_SHIFT = 24, MAX_MIX_WEIGHT = 4, MAX_MIX_OFFSET = 1024 };

const char *al_type_name(al_dtype dtype) {
  static const char *const names[AL_DTYPE_COUNT] = {"bool",  "uint8",   "int8",   "uint16",
                                                    "int16", "uint32",  "int32",  "uint64",
                                                    "int64", "float16", "float32"};
  return names[dtype];
}

static al_status check_operand(const al_operand *operand, const char *role, al_error *error) {
  REQUIRE(al_dtype_size(operand->dtype), "%s has the unknown type %d", role, (int)operand->dtype);
  REQUIRE(operand->rank >= 4 && operand->rank <= AL_MAX_RANK, "%s has %d axes, not 4 to %d", role,
          operand->rank, AL_MAX_RANK);
  int64_t row_length = 1;
  for (int axis = 0; axis < operand->rank; axis++) {
    REQUIRE(operand->shape[axis] >= 1, "axis %d of %s has length %d, but needs at least 1", axis,
            role, operand->shape[axis]);
    if (axis >= 2) row_length *= operand->shape[axis];
    REQUIRE(row_length <= INT32_MAX, "a row of %s has more than %d elements", role, INT32_MAX);
  }
  return AL_OK;
}

// The stride of an axis of length 1 is never used, so it may be anything.
static al_status check_image(const al_operand *image, const char *role, al_error *error) {
  REQUIRE(image->rank == 4, "%s has %d axes, not planes, height, width and channels", role,
          image->rank);
  const int64_t size = (int64_t)al_dtype_size(image->dtype);
  const bool packed_channels = al_channels(image) == 1 || image->strides[3] == size;
  const bool packed_pixels = al_width(image) == 1 || image->strides[2] == size * al_channels(image);
  REQUIRE(packed_channels && packed_pixels, "the rows of %s are not contiguous; copy it first",
          role);
  for (int axis = 0; axis < 2; axis++) {
    REQUIRE(image->shape[axis] == 1 || image->strides[axis] % size == 0,
            "stride %d of %s is %lld bytes, no multiple of its %d-byte elements; copy it first",
            axis, role, (long long)image->strides[axis], (int)size);
  }
  return AL_OK;
}

static al_status check_same_length(const al_step *step, int axis, al_error *error) {
  for (int i = 0; i < step->input_count; i++) {
    REQUIRE(step->inputs[i].shape[axis] == step->outputs[0].shape[axis],
            "axis %d has length %d in input %d but %d in the output", axis,
            step->inputs[i].shape[axis], i, step->outputs[0].shape[axis]);
  }
  return AL_OK;
}

al_status al_check_leading_axes(const al_step *step, int axes, al_error *error) {
  for (int axis = 0; axis < axes; axis++) CHECK(check_same_length(step, axis, error));
  return AL_OK;
}

al_status al_check_types(bool supported, const al_step *step, const char *primitive,
                         al_error *error) {
  REQUIRE(supported, "%s cannot turn %s into %s", primitive, al_type_name(step->inputs[0].dtype),
          al_type_name(step->outputs[0].dtype));
  return AL_OK;
}

static bool keeps_uint8_or_float32(const al_step *step) {
  return al_is_u8(step) || al_is_f32(step);
}

al_status al_check_extent(const al_operand *image, al_error *error) {
  REQUIRE(al_height(image) <= MAX_IMAGE_EXTENT && al_row_length(image) <= MAX_IMAGE_EXTENT,
          "an image of %d rows of %td elements is too large: the limit of each is %d",
          al_height(image), al_row_length(image), MAX_IMAGE_EXTENT);
  return AL_OK;
}

al_status al_check_border(const al_border *border, al_dtype dtype, al_error *error) {
  REQUIRE((unsigned)border->mode <= AL_BORDER_REFLECT, "border mode %d is unknown",
          (int)border->mode);
  REQUIRE(border->mode != AL_BORDER_CONSTANT || al_can_hold(dtype, border->value),
          "%s cannot hold the border value %g", al_type_name(dtype), border->value);
  return AL_OK;
}

static al_status check_copy(const al_step *step, al_error *error) {
  const al_operand *input = &step->inputs[0], *output = &step->outputs[0];
  REQUIRE(input->rank == output->rank, "the input has %d axes but the output has %d", input->rank,
          output->rank);
  CHECK(al_check_types(input->dtype == output->dtype, step, "a copy", error));
  return al_check_leading_axes(step, output->rank, error);
}

static al_status check_mix(const al_step *step, al_error *error) {
  const int32_t outputs = al_channels(&step->outputs[0]);
  for (int32_t i = 0; i < step->input_count; i++) {
    CHECK(al_check_extent(&step->inputs[i], error));
    REQUIRE(step->inputs[i].dtype == step->inputs[0].dtype, "the inputs of a mix need one type");
  }
  const int32_t inputs = al_mixed_channels(step);
  CHECK(al_check_leading_axes(step, 3, error));
  CHECK(al_check_types(keeps_uint8_or_float32(step), step, "a mix", error));
  REQUIRE(inputs <= AL_MAX_MIX_CHANNELS && outputs <= AL_MAX_MIX_CHANNELS,
          "a mix of %d channels into %d is past the limit of %d", inputs, outputs,
          AL_MAX_MIX_CHANNELS);
  for (int o = 0; o < outputs; o++) {
    REQUIRE(fabsf(step->mix.offsets[o]) <= MAX_MIX_OFFSET, "the mix offset %g is not within +-%d",
            step->mix.offsets[o], MAX_MIX_OFFSET);
    for (int i = 0; i < inputs; i++) {
      REQUIRE(fabsf(step->mix.weights[o][i]) <= MAX_MIX_WEIGHT,
              "the mix weight %g is not within +-%d", step->mix.weights[o][i], MAX_MIX_WEIGHT);
    }
  }
  return AL_OK;
}

static al_status check_taps(const al_taps *taps, bool whole, const char *axis, al_error *error) {
  REQUIRE(taps->count >= 1 && taps->count <= AL_MAX_TAPS && taps->count % 2 == 1,
          "a filter has an odd number of %s taps up to %d, not %d", axis, AL_MAX_TAPS, taps->count);
  float magnitude = 0;
  for (int k = 0; k < taps->count; k++) {
    const float weight = taps->weights[k];
    REQUIRE(isfinite(weight), "%s tap %d is %g", axis, k, weight);
    REQUIRE(!whole || weight == truncf(weight),
            "%s tap %d is %g, but a uint8 filter takes whole numbers", axis, k, weight);
    magnitude += fabsf(weight);
  }
  REQUIRE(!whole || magnitude <= MAX_TAP_MAGNITUDE,
          "the magnitudes of the %s taps sum to %g, past a uint8 filter's limit of %d", axis,
          magnitude, MAX_TAP_MAGNITUDE);
  return AL_OK;
}

static al_status check_filter(const al_step *step, al_error *error) {
  const al_filter *filter = &step->filter;
  const bool whole = step->inputs[0].dtype == AL_UINT8;
  const int32_t max_shift = whole ? MAX_SHIFT : 0;
  CHECK(al_check_leading_axes(step, 4, error));
  CHECK(al_check_extent(&step->inputs[0], error));
  CHECK(
      al_check_types(keeps_uint8_or_float32(step) || al_is_u8_i16(step), step, "a filter", error));
  CHECK(check_taps(&filter->vertical, whole, "vertical", error));
  CHECK(check_taps(&filter->horizontal, whole, "horizontal", error));
  REQUIRE(filter->shift >= 0 && filter->shift <= max_shift,
          "the shift of a %s filter is 0 to %d, not %d", al_type_name(step->inputs[0].dtype),
          max_shift, filter->shift);
  return al_check_border(&filter->border, step->inputs[0].dtype, error);
}

static al_status check_weights(const float *weights, int32_t taps, const char *axis, int32_t index,
                               al_error *error) {
  double sum = 0;
  for (int32_t k = 0; k < taps; k++) {
    REQUIRE(weights[k] >= 0, "%s output %d has the weight %g", axis, index, weights[k]);
    sum += weights[k];
  }
  REQUIRE(fabs(sum - 1) <= 1e-4, "the weights of %s output %d sum to %g, not 1", axis, index, sum);
  return AL_OK;
}

static al_status check_resampling(const al_resampling *table, int32_t inputs, int32_t outputs,
                                  const char *axis, al_error *error) {
  const int32_t taps = table->taps;
  REQUIRE(table->first && table->weights, "the %s table of a resize is missing", axis);
  REQUIRE(taps >= 1 && taps <= 2 * MAX_IMAGE_EXTENT, "a resize cannot have %d %s taps", taps, axis);
  for (int32_t i = 0; i < outputs; i++) {
    const int32_t first = table->first[i];
    REQUIRE(first >= -taps - inputs && first <= 2 * inputs,
            "%s output %d starts at %d, too far outside an input of %d", axis, i, first, inputs);
    REQUIRE(i == 0 || first >= table->first[i - 1], "%s output %d starts before output %d", axis, i,
            i - 1);
    CHECK(check_weights(table->weights + (ptrdiff_t)i * taps, taps, axis, i, error));
  }
  return AL_OK;
}

static al_status check_resize(const al_step *step, al_error *error) {
  const al_operand *input = &step->inputs[0], *output = &step->outputs[0];
  const al_resize *resize = &step->resize;
  CHECK(check_same_length(step, 0, error));
  CHECK(check_same_length(step, 3, error));
  CHECK(al_check_extent(input, error));
  CHECK(al_check_extent(output, error));
  CHECK(
      check_resampling(&resize->vertical, al_height(input), al_height(output), "vertical", error));
  CHECK(check_resampling(&resize->horizontal, al_width(input), al_width(output), "horizontal",
                         error));
  const int64_t reach = (int64_t)resize->horizontal.taps * al_channels(input);
  REQUIRE(reach <= 2 * MAX_IMAGE_EXTENT, "%d horizontal taps of %d channels are too many",
          resize->horizontal.taps, al_channels(input));
  const bool supported =
      al_resize_picks(step) ? input->dtype == output->dtype : keeps_uint8_or_float32(step);
  CHECK(al_check_types(supported, step, "this resize", error));
  return al_check_border(&resize->border, input->dtype, error);
}

al_status al_validate_step(const al_step *step, al_error *error) {
  static al_status (*const checks[AL_PRIMITIVE_COUNT])(const al_step *, al_error *) = {
      [AL_PRIMITIVE_COPY] = check_copy,
      [AL_PRIMITIVE_ELEMENTWISE] = al_check_elementwise,
      [AL_PRIMITIVE_MIX] = check_mix,
      [AL_PRIMITIVE_FILTER] = check_filter,
      [AL_PRIMITIVE_RESIZE] = check_resize,
      [AL_PRIMITIVE_LOOKUP] = al_check_lookup,
      [AL_PRIMITIVE_PAD] = al_check_pad,
      [AL_PRIMITIVE_GATHER] = al_check_gather,
      [AL_PRIMITIVE_REDUCE] = al_check_reduce,
      [AL_PRIMITIVE_CONVOLUTION] = al_check_convolution,
      [AL_PRIMITIVE_LSTM] = al_check_lstm,
      [AL_PRIMITIVE_FFT] = al_check_fft,
      [AL_PRIMITIVE_SUPPRESS] = al_check_suppress,
      [AL_PRIMITIVE_STENCIL] = al_check_stencil,
      [AL_PRIMITIVE_RANK] = al_check_rank,
      [AL_PRIMITIVE_WARP] = al_check_warp,
      [AL_PRIMITIVE_HSV] = al_check_hsv,
      [AL_PRIMITIVE_YUV] = al_check_yuv,
      [AL_PRIMITIVE_HISTOGRAM] = al_check_histogram,
      [AL_PRIMITIVE_SCAN] = al_check_scan,
      [AL_PRIMITIVE_RIDGES] = al_check_ridges,
      [AL_PRIMITIVE_ARCS] = al_check_arcs,
      [AL_PRIMITIVE_HYSTERESIS] = al_check_hysteresis,
      [AL_PRIMITIVE_COLLECT] = al_check_collect,
      [AL_PRIMITIVE_TRACK] = al_check_track,
  };
  REQUIRE((unsigned)step->primitive < AL_PRIMITIVE_COUNT, "primitive %d is unknown",
          (int)step->primitive);
  static const int32_t further_inputs[AL_PRIMITIVE_COUNT] = {
      [AL_PRIMITIVE_ELEMENTWISE] = AL_MAX_INPUTS - 1,
      [AL_PRIMITIVE_LOOKUP] = 1,
      [AL_PRIMITIVE_GATHER] = 1,
      [AL_PRIMITIVE_CONVOLUTION] = AL_RESIDUAL,
      [AL_PRIMITIVE_LSTM] = 2,
      [AL_PRIMITIVE_SUPPRESS] = 2,
      [AL_PRIMITIVE_MIX] = AL_MAX_INPUTS - 1,
      [AL_PRIMITIVE_WARP] = 2,
      [AL_PRIMITIVE_HISTOGRAM] = 1,
      [AL_PRIMITIVE_RIDGES] = 1,
      [AL_PRIMITIVE_TRACK] = AL_TRACK_GUESSES,
  };
  const bool convolves = step->primitive == AL_PRIMITIVE_CONVOLUTION;
  const int32_t max_inputs = 1 + further_inputs[step->primitive];
  REQUIRE(step->input_count >= 1 && step->input_count <= max_inputs,
          "the step has %d inputs, but its primitive takes 1 to %d", step->input_count, max_inputs);
  REQUIRE(step->output_count == 1, "the step has %d outputs, not 1", step->output_count);
  for (int i = 0; i <= step->input_count; i++) {
    const bool is_input = i < step->input_count;
    const al_operand *operand = is_input ? &step->inputs[i] : &step->outputs[0];
    const char *role = is_input ? "an input" : "the output";
    CHECK(check_operand(operand, role, error));
    const bool any_strides =
        step->primitive == AL_PRIMITIVE_COPY || (convolves && is_input && i == AL_WEIGHTS);
    if (!any_strides) CHECK(check_image(operand, role, error));
  }
  return checks[step->primitive](step, error);
}
