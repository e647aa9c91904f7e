// What planning and the kernels must agree on: how the weights are packed, and what scratch holds.
// The input's zero point is folded into the biases, so padding is a pixel of that value.
#pragma once

#include "primitives/tensor/convolution/filters.h"
#include "simd/cortex_m.h"

enum { MOST_GATHERED_BYTES = 1024 };  // unless one patch is larger

// A matrix product of patches with tiles. A patch has all the channels of the pixels under a
// filter.
typedef struct {
  int32_t length, depth;  // of a patch, and of a filter with its padding
  int32_t tile_bytes;
  int32_t pixels;  // whose patches are multiplied together
  bool gathers;    // whether patches are copied into scratch, or read where they lie
  int32_t gathered_bytes, widened_bytes;
} product;

static inline product product_of_length(int32_t length) {
  const int32_t depth = round_up(length, DEPTH_UNIT);
  return (product){length, depth, TILE_CHANNELS * (4 + depth), 1, length % READ_UNIT != 0, 0, 0};
}

static inline bool has_one_tap(const al_step *step, const al_convolution_axis *axis, int index) {
  return step->inputs[AL_WEIGHTS].shape[index + 1] == 1 && !axis->before && axis->spacing == 1 &&
         (step->outputs[0].shape[index] - 1) * axis->stride < step->inputs[AL_IMAGE].shape[index];
}

static inline product product_of(const al_step *step) {
  const al_filter_shape shape = al_filter_shape_of(step);
  const al_operand *output = &step->outputs[0];
  product p = product_of_length(shape.height * shape.width * al_channels(&step->inputs[AL_IMAGE]));
  p.gathers |= !has_one_tap(step, &step->convolution.vertical, 1) ||
               !has_one_tap(step, &step->convolution.horizontal, 2);
  if (al_height(output) > 1 || al_width(output) > 1) p.pixels = MOST_PIXELS;
  if (p.gathers && !WIDENS_PATCHES)
    p.pixels = smaller(p.pixels, (MOST_GATHERED_BYTES - 1) / p.depth + 1);
  p.gathered_bytes = p.gathers ? p.pixels * p.depth : 0;
  p.widened_bytes = WIDENS_PATCHES && p.pixels > 1 ? 2 * p.pixels * p.depth : 0;
  return p;
}

// Of a dense layer that takes its input by rows. Each row has a set of tiles to itself.
static inline product row_product_of(const al_step *step) {
  product p = product_of_length((int32_t)al_row_length(&step->inputs[AL_IMAGE]));
  p.gathered_bytes = p.gathers ? p.depth : 0;
  return p;
}

static inline int32_t tile_count(const al_step *step) {
  return round_up(al_channels(&step->outputs[0]), TILE_CHANNELS) / TILE_CHANNELS;
}

// A depthwise convolution's scratch has the address of each tap, and then a pixel of padding.
static inline int32_t padded_taps(const al_step *step) {
  const al_filter_shape shape = al_filter_shape_of(step);
  return round_up(shape.height * shape.width, TAP_GROUP);
}

// The last block overlaps the one before, so that every block is whole.
AL_INLINE int32_t block_start(int32_t channel, int32_t channels) {
  return smaller(channel, channels - BLOCK_CHANNELS);
}
