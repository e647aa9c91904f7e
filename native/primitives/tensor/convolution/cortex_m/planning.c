// Which int8 convolutions a microcontroller's kernels take, and the packing of their weights.
#include "primitives/tensor/convolution/cortex_m/layout.h"

// A few groups become one, with zeros for the weights between them.
enum { MOST_MERGED_CHANNELS = 16, LONGEST_PATCH = 1 << 20, MOST_TAPS = 256 };

static bool is_int8(const al_step *step) {
  const al_filter_shape shape = al_filter_shape_of(step);
  const int64_t taps = (int64_t)shape.height * shape.width;
  return al_converts(step, AL_INT8, AL_INT8) && step->inputs[AL_WEIGHTS].dtype == AL_INT8 &&
         step->convolution.weight_zero == 0 && al_has_constant_filters(step) &&
         taps * al_channels(&step->inputs[AL_IMAGE]) <= LONGEST_PATCH &&
         al_channels(&step->outputs[0]) <= LONGEST_PATCH;
}

static bool is_depthwise(const al_step *step) {
  const al_filter_shape shape = al_filter_shape_of(step);
  return is_int8(step) && shape.inputs == 1 && shape.outputs == 1 &&
         step->convolution.groups >= BLOCK_CHANNELS && padded_taps(step) <= MOST_TAPS &&
         step->convolution.vertical.spacing == 1 && step->convolution.horizontal.spacing == 1;
}

static bool is_product(const al_step *step) {
  return is_int8(step) && (step->convolution.groups == 1 ||
                           al_channels(&step->inputs[AL_IMAGE]) <= MOST_MERGED_CHANNELS);
}

static bool covers(const al_step *step, const al_convolution_axis *axis, int index) {
  return step->inputs[AL_WEIGHTS].shape[index + 1] == step->inputs[AL_IMAGE].shape[index] &&
         step->outputs[0].shape[index] == 1 && !axis->before && axis->dilation == 1 &&
         axis->spacing == 1;
}

// One filter covers the whole of one image, as in a dense layer after a convolution.
static bool is_dense_over_rows(const al_step *step) {
  return is_product(step) && covers(step, &step->convolution.vertical, 1) &&
         covers(step, &step->convolution.horizontal, 2) && step->outputs[0].shape[0] == 1 &&
         al_height(&step->inputs[AL_IMAGE]) > 1 && !al_has_residual(step);
}

// `channel` counts all of the input's. The weight is 0 outside the output's group.
static int8_t weight_at(const al_step *step, const al_rows *inputs, int32_t output, int32_t tap,
                        int32_t channel) {
  const al_filter_shape shape = al_filter_shape_of(step);
  const int64_t *strides = step->inputs[AL_WEIGHTS].strides;
  channel -= output / shape.outputs * shape.inputs;
  if (channel < 0 || channel >= shape.inputs) return 0;
  const int8_t *filter = al_row(&inputs[AL_WEIGHTS], output);
  return filter[tap / shape.width * strides[2] + tap % shape.width * strides[3] +
                channel * strides[4]];
}

static uint32_t bias_at(const al_step *step, const al_rows *inputs, int32_t output) {
  return step->input_count > AL_BIAS ? ((const uint32_t *)inputs[AL_BIAS].base)[output] : 0;
}

// Packs each filter's weights from `first_tap` on. Returns the end of the tiles.
static int8_t *pack_tiles(const al_step *step, const al_rows *inputs, product p, int32_t first_tap,
                          int8_t *tiles) {
  const int32_t channels = al_channels(&step->inputs[AL_IMAGE]);
  for (int32_t o = 0; o < al_channels(&step->outputs[0]); o++) {
    int8_t *tile = tiles + (ptrdiff_t)(o / TILE_CHANNELS) * p.tile_bytes;
    int8_t *weights = tile + 4 * TILE_CHANNELS + o % TILE_CHANNELS * WEIGHT_RUN;
    uint32_t bias = first_tap ? 0 : bias_at(step, inputs, o);
    for (int32_t k = 0; k < p.length; k++) {
      const int8_t weight = weight_at(step, inputs, o, first_tap + k / channels, k % channels);
      weights[k / WEIGHT_RUN * WEIGHT_RUN * TILE_CHANNELS + k % WEIGHT_RUN] = weight;
      bias -= (uint32_t)(weight * step->convolution.input_zero);
    }
    memcpy(tile + 4 * (o % TILE_CHANNELS), &bias, sizeof bias);
  }
  return tiles + (ptrdiff_t)tile_count(step) * p.tile_bytes;
}

static al_kernel_needs product_needs(const al_step *step) {
  const product p = product_of(step);
  return (al_kernel_needs){.state_bytes = (size_t)tile_count(step) * (size_t)p.tile_bytes,
                           .scratch_bytes = (size_t)(p.gathered_bytes + p.widened_bytes),
                           .packed_inputs = al_packed_filters(step)};
}

static void pack_product(const al_step *step, const al_rows *inputs, void *state) {
  pack_tiles(step, inputs, product_of(step), 0, state);
}

static al_kernel_needs dense_needs(const al_step *step) {
  const product p = row_product_of(step);
  const int32_t rows = al_height(&step->inputs[AL_IMAGE]), tiles = tile_count(step);
  return (al_kernel_needs){.state_bytes = (size_t)rows * (size_t)tiles * (size_t)p.tile_bytes,
                           .scratch_bytes = (size_t)(4 * TILE_CHANNELS * tiles + p.gathered_bytes),
                           .slices = rows,
                           .accumulates = true,
                           .packed_inputs = al_packed_filters(step)};
}

static void pack_dense(const al_step *step, const al_rows *inputs, void *state) {
  const al_operand *image = &step->inputs[AL_IMAGE];
  for (int32_t y = 0; y < al_height(image); y++)
    state = pack_tiles(step, inputs, row_product_of(step), y * al_width(image), state);
}

static size_t block_bytes(const al_step *step) {
  return BLOCK_CHANNELS * (4 + (size_t)padded_taps(step) * sizeof(tap_weight) + 4);
}

static al_kernel_needs depthwise_needs(const al_step *step) {
  const int32_t channels = step->convolution.groups;
  return (al_kernel_needs){
      .state_bytes =
          (size_t)(round_up(channels, BLOCK_CHANNELS) / BLOCK_CHANNELS) * block_bytes(step),
      .scratch_bytes = (size_t)(padded_taps(step) * AL_POINTER_BYTES + channels),
      .packed_inputs = al_packed_filters(step)};
}

// Where a block has the bias and the scale of its channel `lane`.
static int32_t place_of(int32_t lane) {
  return TAP_GROUP == 1 ? lane / 2 + lane % 2 * BLOCK_CHANNELS / 2 : lane;
}

static void pack_depthwise(const al_step *step, const al_rows *inputs, void *state) {
  const al_filter_shape shape = al_filter_shape_of(step);
  const int32_t channels = step->convolution.groups;
  for (int32_t c = 0; c < channels;
       c += BLOCK_CHANNELS, state = (char *)state + block_bytes(step)) {
    uint32_t *biases = state;
    tap_weight *weights = (void *)(biases + BLOCK_CHANNELS);
    float *scales = (void *)(weights + padded_taps(step) * BLOCK_CHANNELS);
    for (int32_t lane = 0; lane < BLOCK_CHANNELS; lane++) {
      const int32_t o = block_start(c, channels) + lane;
      uint32_t bias = bias_at(step, inputs, o);
      for (int32_t tap = 0; tap < shape.height * shape.width; tap++) {
        const int8_t weight = weight_at(step, inputs, o, tap, o);
        weights[(tap / TAP_GROUP * BLOCK_CHANNELS + lane) * TAP_GROUP + tap % TAP_GROUP] = weight;
        bias -= (uint32_t)(weight * step->convolution.input_zero);
      }
      biases[place_of(lane)] = bias, scales[place_of(lane)] = al_scales(step)[o];
    }
  }
}

const al_kernel AL_PLANNED(convolution)[] = {
    {.name = "depthwise_i8", is_depthwise, depthwise_needs, .pack = pack_depthwise},
    {.name = "dense_by_rows_i8", is_dense_over_rows, dense_needs, .pack = pack_dense},
    {.name = "convolution_i8", is_product, product_needs, .pack = pack_product},
    {0},
};
