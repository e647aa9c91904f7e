// Depthwise convolution in 8 bits whose output is one pixel wide, as in models of sound.
//
// No input is shared along a row, so nothing is kept. For each vector of channels, TAP_DEPTH taps
// at a time are pushed into the lanes straight from the image, and multiplied at once.
#include "primitives/tensor/convolution/kernels/channels.h"

// A vector's filters. The weights of each push follow: all first parts, then any second parts.
typedef struct {
  int32_t biases[LANES];
  float scales[LANES];
  weight_element weights[][LANES][TAP_DEPTH];
} packed_vector;

static ptrdiff_t pushes_of(const al_step *step) {
  return divide_up(al_filter_length(al_filter_shape_of(step)), TAP_DEPTH);
}

// A weight less its zero point may be the sum of two weight_elements.
static ptrdiff_t parts_of(const al_step *step) { return weight_excess(step) ? 2 : 1; }

static size_t vector_bytes(const al_step *step) {
  return sizeof(packed_vector) +
         (size_t)(parts_of(step) * pushes_of(step)) * LANES * TAP_DEPTH * sizeof(weight_element);
}

static void pack(const al_step *step, al_filters filters, void *all) {
  const ptrdiff_t taps = al_filter_length(al_filter_shape_of(step)), pushes = pushes_of(step);
  const int32_t highest = sizeof(weight_element) == 1 ? INT8_MAX : INT16_MAX;
  for (ptrdiff_t i = 0; i < round_up(step->convolution.groups, LANES); i++) {
    packed_vector *packed = at(all, (size_t)(i / LANES) * vector_bytes(step));
    const int32_t lane = i % LANES,
                  channel = (int32_t)first_channel(i / LANES, step->convolution.groups) + lane;
    int16_t filter[MAX_COLUMN_TAPS] = {0};
    const int32_t bias = al_read_integer_filter(step, &filters, channel, filter);
    packed->biases[lane] = folded_bias(step, bias, filter, taps);
    packed->scales[lane] = al_scales(step)[channel];
    for (ptrdiff_t k = 0; k < parts_of(step) * pushes * TAP_DEPTH; k++) {
      int16_t *left = &filter[k % (pushes * TAP_DEPTH)];
      const weight_element part = (weight_element)larger(smaller(*left, highest), -highest - 1);
      packed->weights[k / TAP_DEPTH][lane][TAP_DEPTH - 1 - k % TAP_DEPTH] = part;
      *left = (int16_t)(*left - part);
    }
  }
}

// The state is a pixel of padding and, if they are constant, the filters.
al_kernel_needs AL_OWN(depthwise_q8_column_needs)(const al_step *step) {
  const size_t packed = (size_t)divide_up(step->convolution.groups, LANES) * vector_bytes(step);
  const bool constant = al_has_constant_filters(step);
  return (al_kernel_needs){
      .state_bytes = aligned(step->convolution.groups) + (constant ? packed : 0),
      .scratch_bytes = constant ? 0 : packed,
      .packed_inputs = al_packed_filters(step)};
}

void AL_OWN(depthwise_q8_column_prepare)(const al_step *step, void *state) {
  memset(state, step->convolution.input_zero, (size_t)step->convolution.groups);
}

void AL_OWN(depthwise_q8_column_pack)(const al_step *step, const al_rows *inputs, void *state) {
  pack(step, al_filters_of(inputs), at(state, aligned(step->convolution.groups)));
}

#if !defined(AL_PLAN_ONLY)

// The pixel under each tap of output row `y`, and padding up to a whole push.
static void list_taps(const al_task *task, int32_t y, const uint8_t **taps) {
  const al_convolution *c = &task->step->convolution;
  const al_operand *image = &task->step->inputs[AL_IMAGE];
  const al_filter_shape shape = al_filter_shape_of(task->step);
  const int32_t top = y * c->vertical.stride - c->vertical.before;
  for (int32_t kx = 0; kx < shape.width; kx++) {
    const int32_t column = al_input_at(
        &c->horizontal, kx * c->horizontal.dilation - c->horizontal.before, al_width(image));
    for (int32_t ky = 0; ky < shape.height; ky++) {
      const int32_t row =
          al_input_at(&c->vertical, top + ky * c->vertical.dilation, al_height(image));
      taps[ky * shape.width + kx] = row < 0 || column < 0 ? task->state
                                                          : at(al_row(&task->inputs[AL_IMAGE], row),
                                                               (size_t)column * (size_t)c->groups);
    }
  }
  for (ptrdiff_t k = al_filter_length(shape); k % TAP_DEPTH; k++) taps[k] = task->state;
}

void AL_OWN(depthwise_q8_column_run)(const al_task *task) {
  const al_step *step = task->step;
  const ptrdiff_t channels = step->convolution.groups, pushes = pushes_of(step),
                  parts = parts_of(step);
  const size_t pitch = vector_bytes(step);
  const void *all = at(task->state, aligned(channels));
  if (!al_has_constant_filters(step)) {
    pack(step, al_filters_of(task->inputs), task->scratch);
    all = task->scratch;
  }
  const output_rule rule = output_rule_of(step, LARGE_RESULTS);
  const uint8_t flip = pixel_flip(step);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const uint8_t *taps[MAX_COLUMN_TAPS];
    list_taps(task, y, taps);
    uint8_t *target = al_row(&task->outputs[0], y);
    for (ptrdiff_t v = 0; v * LANES < channels; v++) {
      const packed_vector *packed = at(all, (size_t)v * pitch);
      const ptrdiff_t channel = first_channel(v, channels);
      vsum sum = sum_load(packed->biases);
      for (ptrdiff_t i = 0; i < pushes; i++) {
        vtaps pixels = {0};
        UNROLLED for (int d = 0; d < TAP_DEPTH; d++) pixels =
            taps_push(pixels, taps[i * TAP_DEPTH + d] + channel, flip);
        sum = sum_add_products(sum, pixels, taps_load(packed->weights[i]));
        if (parts > 1) sum = sum_add_products(sum, pixels, taps_load(packed->weights[pushes + i]));
      }
      const vf32 real = scaled(sum, f32_load(packed->scales));
      u8_store_quarters(target + channel, narrow_sums((vf32[]){real, real, real, real}, &rule), 0,
                        1);
    }
  }
  if (step->convolution.activation || al_has_residual(step)) AL_OWN(finish_rows)(task, 0, channels);
}

#endif
