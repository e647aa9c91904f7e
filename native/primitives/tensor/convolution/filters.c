// Reads a convolution's filters in any layout and type, and finds the rows under its taps.
#include "primitives/tensor/convolution/filters.h"

#include "primitives/element.h"
#include "primitives/float16.h"

static bool is_constant(const al_operand *operand) {
  return operand->constant && (operand->shape[0] == 1 || operand->strides[0] == 0);
}

bool al_has_constant_filters(const al_step *step) {
  return is_constant(&step->inputs[AL_WEIGHTS]) &&
         (step->input_count <= AL_BIAS || is_constant(&step->inputs[AL_BIAS]));
}

uint32_t al_packed_filters(const al_step *step) {
  if (!al_has_constant_filters(step)) return 0;
  return 1u << AL_WEIGHTS | (step->input_count > AL_BIAS ? 1u << AL_BIAS : 0);
}

// Runs `statement` with `weight` at the bytes of each weight of `channel`, in order.
#define FOR_EACH_WEIGHT(statement)                                                  \
  do {                                                                              \
    const al_operand layout = step->inputs[AL_WEIGHTS];                             \
    const uint8_t *first = al_row(&filters->weights, channel);                      \
    for (int32_t y = 0; y < layout.shape[2]; y++) {                                 \
      for (int32_t x = 0; x < layout.shape[3]; x++) {                               \
        const uint8_t *tap = first + y * layout.strides[2] + x * layout.strides[3]; \
        for (int32_t c = 0; c < layout.shape[4]; c++) {                             \
          const void *weight = tap + c * layout.strides[4];                         \
          statement;                                                                \
        }                                                                           \
      }                                                                             \
    }                                                                               \
  } while (0)

float al_read_float_filter(const al_step *step, const al_filters *filters, int32_t channel,
                           float *weights) {
  const al_dtype dtype = step->inputs[AL_WEIGHTS].dtype;
  if (dtype == AL_FLOAT32) {
    FOR_EACH_WEIGHT(*weights++ = *(const float *)weight);
  } else if (dtype == AL_FLOAT16) {
    FOR_EACH_WEIGHT(*weights++ = al_from_float16(*(const uint16_t *)weight));
  } else {
    const float scale = al_scales(step)[channel];
    const float zero = (float)step->convolution.weight_zero;
    FOR_EACH_WEIGHT(*weights++ = scale * (al_read_element(dtype, weight, 0) - zero));
  }
  if (step->input_count <= AL_BIAS) return 0;
  return al_read_element(step->inputs[AL_BIAS].dtype, al_row(&filters->bias, 0), channel);
}

int32_t al_read_integer_filter(const al_step *step, const al_filters *filters, int32_t channel,
                               int16_t *weights) {
  const int32_t zero = step->convolution.weight_zero;
  if (step->inputs[AL_WEIGHTS].dtype == AL_INT8) {
    FOR_EACH_WEIGHT(*weights++ = (int16_t)(*(const int8_t *)weight - zero));
  } else {
    FOR_EACH_WEIGHT(*weights++ = (int16_t)(*(const uint8_t *)weight - zero));
  }
  return step->input_count <= AL_BIAS ? 0 : ((const int32_t *)al_row(&filters->bias, 0))[channel];
}

// How many input rows lie before `position`.
static int32_t rows_before(const al_convolution_axis *axis, int32_t position, int32_t height) {
  const int32_t rows = position <= 0 ? 0 : (position + axis->spacing - 1) / axis->spacing;
  return rows < height ? rows : height;
}

al_range al_convolution_window(const al_step *step, int32_t input, al_range rows) {
  const int32_t height = al_height(&step->inputs[input]);
  if (input == AL_RESIDUAL) return rows;
  if (input != AL_IMAGE) return (al_range){0, height};
  const al_convolution_axis *axis = &step->convolution.vertical;
  const int32_t reach = (al_filter_shape_of(step).height - 1) * axis->dilation + 1;
  return (al_range){
      rows_before(axis, rows.begin * axis->stride - axis->before, height),
      rows_before(axis, (rows.end - 1) * axis->stride - axis->before + reach, height)};
}
