// Convolution, one output element at a time: a pixel's patch times each channel's filter.

#include "primitives/element.h"
#include "primitives/float16.h"
#include "primitives/kernel.h"
#include "primitives/tensor/convolution/filters.h"
#include "primitives/tensor/elementwise/opcodes.h"

// A filter or a patch is floats, or int16 less its zero point. A bias takes four bytes either way.
typedef union {
  float real;
  int32_t quantized;
} bias;

static size_t filter_bytes(const al_step *step) {
  const size_t length = (size_t)al_filter_length(al_filter_shape_of(step));
  return length * (al_is_quantized(step) ? sizeof(int16_t) : sizeof(float));
}

// The scratch holds the biases, a patch and the filters.
static al_kernel_needs needs(const al_step *step) {
  const size_t channels = (size_t)al_channels(&step->outputs[0]);
  const size_t bytes = channels * sizeof(bias) + (1 + channels) * filter_bytes(step);
  return (al_kernel_needs){.scratch_bytes = bytes};
}

static void read_patch(const al_task *task, int32_t y, int32_t x, int32_t group, void *patch) {
  const al_convolution *convolution = &task->step->convolution;
  const al_convolution_axis *down = &convolution->vertical, *across = &convolution->horizontal;
  const al_operand *image = &task->step->inputs[AL_IMAGE];
  const al_filter_shape shape = al_filter_shape_of(task->step);
  ptrdiff_t k = 0;
  for (int32_t ky = 0; ky < shape.height; ky++) {
    const int32_t row =
        al_input_at(down, y * down->stride + ky * down->dilation - down->before, al_height(image));
    const void *source = row < 0 ? NULL : al_row(&task->inputs[AL_IMAGE], row);
    for (int32_t kx = 0; kx < shape.width; kx++) {
      const int32_t column = al_input_at(
          across, x * across->stride + kx * across->dilation - across->before, al_width(image));
      const bool inside = source && column >= 0;
      const ptrdiff_t first = (ptrdiff_t)column * al_channels(image) + group * shape.inputs;
      for (ptrdiff_t c = first; c < first + shape.inputs; c++, k++) {
        if (image->dtype == AL_FLOAT32) {
          ((float *)patch)[k] = inside ? ((const float *)source)[c] : 0;
        } else if (image->dtype == AL_FLOAT16) {
          ((float *)patch)[k] = inside ? al_from_float16(((const uint16_t *)source)[c]) : 0;
        } else {
          const int32_t raw = !inside                   ? convolution->input_zero
                              : image->dtype == AL_INT8 ? ((const int8_t *)source)[c]
                                                        : ((const uint8_t *)source)[c];
          ((int16_t *)patch)[k] = (int16_t)(raw - convolution->input_zero);
        }
      }
    }
  }
}

static float float_output(const al_convolution *convolution, const float *patch,
                          const float *filter, ptrdiff_t length, float sum) {
  for (ptrdiff_t k = 0; k < length; k++) sum += patch[k] * filter[k];
  return al_clamp(sum, convolution->low, convolution->high);
}

static float as_float16(float value) { return al_from_float16(al_to_float16(value)); }

// The product is exact in float32, but rounding the sum there and again to float16 could turn a
// near tie into a tie. So an inexact sum gets an odd last bit, on the side of its exact value.
static float multiply_add_float16(float sum, float a, float b) {
  const float product = a * b, total = sum + product, part = total - sum;
  const float error = (sum - (total - part)) + (product - part);
  union {
    float value;
    uint32_t bits;
  } odd = {total};
  const bool is_inexact = error < 0 || error > 0;  // not so if it is NaN
  odd.bits = (odd.bits - (is_inexact & ((error < 0) != (total < 0)))) | is_inexact;
  return as_float16(odd.value);
}

static uint16_t float16_output(const al_convolution *convolution, const float *patch,
                               const float *filter, ptrdiff_t length, float sum) {
  for (ptrdiff_t k = 0; k < length; k++) sum = multiply_add_float16(sum, patch[k], filter[k]);
  return al_to_float16(al_clamp(sum, convolution->low, convolution->high));
}

static float scaled_sum(const int16_t *patch, const int16_t *filter, ptrdiff_t length,
                        int32_t start, float scale) {
  uint32_t sum = (uint32_t)start;
  for (ptrdiff_t k = 0; k < length; k++) sum += (uint32_t)(patch[k] * filter[k]);
  return (float)(int32_t)sum * scale;
}

static uint8_t quantized_output(const al_convolution *convolution, float scaled) {
  return (uint8_t)(int32_t)al_clamp(rintf(scaled) + (float)convolution->output_zero,
                                    convolution->low, convolution->high);
}

static void activate(const al_step *step, void *row) {
  const uint8_t *table = al_activation_table(step);
  for (ptrdiff_t i = 0; i < al_row_length(&step->outputs[0]); i++) {
    if (table) {
      ((uint8_t *)row)[i] = table[((uint8_t *)row)[i]];
    } else {
      const al_dtype dtype = step->outputs[0].dtype;
      al_write_element(dtype, row, i, al_hard_swish(al_read_element(dtype, row, i)));
    }
  }
}

static void add_residual(const al_task *task, int32_t y) {
  const al_operand *given = &task->step->inputs[AL_RESIDUAL], *output = &task->step->outputs[0];
  const al_residual *residual = &task->step->convolution.residual;
  const al_affine *affines = residual->affines;
  const void *row = al_row(&task->inputs[AL_RESIDUAL], y);
  void *target = al_row(&task->outputs[0], y);
  const bool quantized = al_is_quantized(task->step);
  for (ptrdiff_t i = 0; i < al_row_length(output); i++) {
    const ptrdiff_t x = i / al_channels(output), c = i % al_channels(output);
    float terms[] = {al_read_element(output->dtype, target, i),
                     c < al_channels(given)
                         ? al_read_element(given->dtype, row, x * al_channels(given) + c)
                         : 0};
    for (int k = 0; quantized && k < 2; k++)
      terms[k] = (terms[k] - (float)affines[k].zero_point) * affines[k].factor;
    const float sum = al_clamp(terms[0] + terms[1], residual->low, residual->high);
    al_write_element(
        output->dtype, target, i,
        quantized ? rintf(sum * affines[2].factor) + (float)affines[2].zero_point : sum);
  }
}

static void run(const al_task *task) {
  const al_step *step = task->step;
  const al_convolution *convolution = &step->convolution;
  const al_filter_shape shape = al_filter_shape_of(step);
  const al_filters given = al_filters_of(task->inputs);
  const ptrdiff_t length = al_filter_length(shape), channels = al_channels(&step->outputs[0]);
  const size_t pitch = filter_bytes(step);
  bias *biases = task->scratch;
  void *patch = biases + channels;
  uint8_t *filters = (uint8_t *)patch + pitch;
  for (int32_t o = 0; o < channels; o++) {
    void *filter = filters + (size_t)o * pitch;
    if (al_is_quantized(step)) {
      biases[o].quantized = al_read_integer_filter(step, &given, o, filter);
    } else {
      biases[o].real = al_read_float_filter(step, &given, o, filter);
    }
    if (!al_is_f16(step)) continue;
    biases[o].real = as_float16(biases[o].real);
    for (ptrdiff_t k = 0; k < length; k++) ((float *)filter)[k] = as_float16(((float *)filter)[k]);
  }
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    void *target = al_row(&task->outputs[0], y);
    for (int32_t x = 0; x < al_width(&step->outputs[0]); x++) {
      for (int32_t group = 0; group < convolution->groups; group++) {
        read_patch(task, y, x, group, patch);
        for (int32_t o = group * shape.outputs; o < (group + 1) * shape.outputs; o++) {
          const void *filter = filters + (size_t)o * pitch;
          if (al_is_quantized(step)) {
            const float scaled =
                scaled_sum(patch, filter, length, biases[o].quantized, al_scales(step)[o]);
            if (al_gives_real_sums(step)) {
              ((float *)target)[x * channels + o] = scaled;
            } else {
              ((uint8_t *)target)[x * channels + o] = quantized_output(convolution, scaled);
            }
          } else if (al_is_f16(step)) {
            ((uint16_t *)target)[x * channels + o] =
                float16_output(convolution, patch, filter, length, biases[o].real);
          } else {
            ((float *)target)[x * channels + o] =
                float_output(convolution, patch, filter, length, biases[o].real);
          }
        }
      }
    }
    if (convolution->activation) activate(step, target);
    if (al_has_residual(step)) add_residual(task, y);
  }
}

const al_kernel al_reference_convolution[] = {
    AL_KERNEL("convolution_f32", al_is_f32, needs, NULL, run),
    AL_KERNEL("convolution_f16", al_is_f16, needs, NULL, run),
    AL_KERNEL("convolution_q8", al_is_quantized, needs, NULL, run),
    {0},
};
