// How a convolution is cut up as a matrix product, and how its filters are packed into panels.
#pragma once

#include "primitives/tensor/convolution/kernels/panels.h"

enum {
  BLOCK_BYTES = 24 << 10,  // of pixels: they stay in the first cache while the panels go by
  MIN_BLOCK_PIXELS = 64,   // to be worth fetching a panel for
};

typedef struct {
  al_filter_shape filter;
  int64_t quantized, in_place;  // in place: read from the image's own rows, not from a stage
  uint64_t hazards;             // if the filters are constant
  int64_t element, depth;       // a pixel's or weight's bytes, and how many make a step
  int64_t runs, run_length, steps;
  panel_layout channels;
  int64_t rows, columns;  // of a block of output pixels, at most
  int64_t pixel_bytes, stage_pitch;
  uint64_t stage_bytes, offsets_bytes, packed_bytes, filter_bytes;
} gemm_layout;

// How many input positions that many outputs span.
static ptrdiff_t span_of(const al_convolution_axis *axis, ptrdiff_t outputs, ptrdiff_t taps) {
  return (outputs - 1) * axis->stride + (taps - 1) * axis->dilation + 1;
}

static bool stays_inside(const al_step *step, const al_convolution_axis *axis, int index) {
  return axis->before == 0 && axis->spacing == 1 &&
         span_of(axis, step->outputs[0].shape[index], 1) <= step->inputs[AL_IMAGE].shape[index];
}

static bool reads_in_place(const al_step *step, const gemm_layout *layout) {
  const bool as_it_is = !layout->quantized || (sizeof(pixel_element) == 1 && !pixel_flip(step));
  return as_it_is && layout->runs == 1 && layout->filter.width == 1 &&
         layout->run_length % layout->depth == 0 &&
         stays_inside(step, &step->convolution.vertical, 1) &&
         stays_inside(step, &step->convolution.horizontal, 2);
}

static void choose_block(const al_step *step, gemm_layout *layout) {
  const al_convolution_axis *down = &step->convolution.vertical,
                            *across = &step->convolution.horizontal;
  const ptrdiff_t width = al_width(&step->outputs[0]);
  const ptrdiff_t fitting = BLOCK_BYTES / layout->pixel_bytes / down->stride / across->stride;
  const ptrdiff_t fewest = layout->in_place ? 2 * MIN_BLOCK_PIXELS : MIN_BLOCK_PIXELS;
  // Under a stride far past the kernel, most of a stage would lie between the patches.
  const bool sparse = !layout->in_place && larger(down->stride - layout->filter.height,
                                                  across->stride - layout->filter.width) > 8;
  const ptrdiff_t pixels = sparse ? 1 : smaller(larger(fitting, fewest), MAX_BLOCK_PIXELS);
  layout->columns = divide_up(width, divide_up(width, pixels));
  layout->rows = smaller(pixels / layout->columns, al_height(&step->outputs[0]));
  if (layout->in_place) return;
  layout->stage_pitch =
      span_of(across, layout->columns, layout->filter.width) * layout->pixel_bytes;
  // A run's last step may reach past it, where the weights are 0.
  layout->stage_bytes =
      aligned(span_of(down, layout->rows, layout->filter.height) * layout->stage_pitch +
              layout->depth * layout->element);
}

static gemm_layout layout_of(const al_step *step) {
  const al_convolution *convolution = &step->convolution;
  const al_filter_shape filter = al_filter_shape_of(step);
  const bool quantized = al_is_quantized(step);
  const bool taps_adjoin = convolution->groups == 1 && convolution->horizontal.dilation == 1;
  gemm_layout layout = {
      .filter = filter,
      .quantized = quantized,
      .element = quantized ? sizeof(pixel_element) : sizeof(real_element),
      .depth = quantized ? SUM_DEPTH : 1,
      .runs = (ptrdiff_t)filter.height * (taps_adjoin ? 1 : filter.width),
      .run_length = (ptrdiff_t)filter.inputs * (taps_adjoin ? filter.width : 1),
  };
  layout.steps = divide_up(layout.run_length, layout.depth);
  layout.channels = divide_channels(quantized, filter.outputs, filter.inputs * layout.element,
                                    layout.runs * layout.steps * layout.depth * layout.element);
  layout.pixel_bytes = al_channels(&step->inputs[AL_IMAGE]) * layout.element;
  layout.in_place = reads_in_place(step, &layout);
  layout.offsets_bytes = aligned(layout.runs * (ptrdiff_t)sizeof(int64_t));
  layout.packed_bytes =
      aligned(convolution->groups * layout.channels.vectors * layout.channels.vector_bytes);
  layout.filter_bytes = aligned(al_filter_length(filter) * (ptrdiff_t)sizeof(float));
  choose_block(step, &layout);
  return layout;
}

// Each fills one column of a panel that is `width` channels wide. `filter` is room to read it into.

static void pack_reals(const al_step *step, const gemm_layout *layout, const al_filters *filters,
                       int32_t channel, real_element *column, ptrdiff_t width, float *filter) {
  *column = to_real(al_read_float_filter(step, filters, channel, filter));
  for (ptrdiff_t k = 0; k < layout->runs * layout->steps; k++)
    column[(k + 1) * width] = to_real(filter[k]);
}

// Each weight of an even step of a run shares its 16 bits with the one that lies a step later.
static bool pairs_overflow(const int16_t *run, ptrdiff_t length, int32_t excess) {
  bool found = false;
#if defined(PAIRS_PRODUCTS)
  for (ptrdiff_t k = 0; k + SUM_DEPTH < length; k++) {
    found |= (k / SUM_DEPTH % 2 == 0) & (run[k] + run[k + SUM_DEPTH] == 2 * (INT8_MIN + excess));
  }
#else
  (void)run, (void)length, (void)excess;
#endif
  return found;
}

// Returns the filter's hazards.
static uint32_t pack_q8(const al_step *step, const gemm_layout *layout, const al_filters *filters,
                        int32_t channel, int32_t *biases, ptrdiff_t column, ptrdiff_t width,
                        int16_t *filter) {
  const int32_t bias = al_read_integer_filter(step, filters, channel, filter),
                excess = weight_excess(step);
  const ptrdiff_t length = layout->run_length;
  float *scales = (float *)(biases + width);
  biases[column] = folded_bias(step, bias, filter, layout->runs * length);
  scales[column] = al_scales(step)[channel];
  uint32_t hazards = hazards_of(bias, filter, layout->runs * length, scales[column]);
  weight_element *weights = (weight_element *)(scales + width) + column * SUM_DEPTH;
  for (ptrdiff_t run = 0; run < layout->runs; run++, filter += length) {
    if (pairs_overflow(filter, length, excess)) hazards |= LARGE_PAIRS;
    for (ptrdiff_t k = 0; k < length; k += SUM_DEPTH, weights += width * SUM_DEPTH) {
      for (int d = 0; d < SUM_DEPTH; d++)
        weights[d] = (weight_element)(k + d < length ? filter[k + d] - excess : 0);
    }
  }
  return hazards;
}

// The right side of a matrix product has its output channels side by side, as a panel does. So one
// that changes in every run, as in attention, is packed by copying pieces of its rows.
static bool lies_as_panels_do(const al_step *step, const gemm_layout *layout,
                              const al_filters *filters) {
  const al_operand *weights = &step->inputs[AL_WEIGHTS];
  return !REAL_IS_FLOAT16 && weights->dtype == AL_FLOAT32 &&
         al_rows_adjoin(&filters->weights, sizeof(float)) && layout->filter.height == 1 &&
         layout->filter.width == 1 && layout->filter.outputs >= LANES &&
         step->input_count <= AL_BIAS;
}

static void pack_rows_f32(const al_step *step, const gemm_layout *layout, const al_filters *filters,
                          panel_place place, float *target) {
  const ptrdiff_t width = place.vectors * LANES, pitch = step->inputs[AL_WEIGHTS].strides[4];
  memset(target, 0, (size_t)width * sizeof *target);
  for (ptrdiff_t column = 0; column < width; column += LANES) {
    const ptrdiff_t channel =
        place.group * layout->filter.outputs + channel_in(&layout->channels, place, column);
    const uint8_t *source = al_row(&filters->weights, (int32_t)channel);
    for (ptrdiff_t k = 0; k < layout->steps; k++)
      memcpy(target + (k + 1) * width + column, source + k * pitch, LANES * sizeof *target);
  }
}

// `packed` has room for all panels, and then for one filter. Returns their hazards.
static uint32_t pack_panels(const al_step *step, const gemm_layout *layout, al_filters filters,
                            al_range slices, uint8_t *packed) {
  const ptrdiff_t outputs = layout->filter.outputs;
  void *filter = packed + layout->packed_bytes;
  uint32_t hazards = 0;
  for (ptrdiff_t slice = slices.begin; slice < slices.end; slice++) {
    const panel_place place = place_of(&layout->channels, slice);
    const ptrdiff_t width = place.vectors * LANES;
    void *target = packed + place.packed_offset;
    if (lies_as_panels_do(step, layout, &filters)) {
      pack_rows_f32(step, layout, &filters, place, target);
      continue;
    }
    for (ptrdiff_t column = 0; column < width; column++) {
      const int32_t channel =
          (int32_t)(place.group * outputs) + channel_in(&layout->channels, place, column);
      if (layout->quantized) {
        hazards |= pack_q8(step, layout, &filters, channel, target, column, width, filter);
      } else {
        pack_reals(step, layout, &filters, channel, (real_element *)target + column, width, filter);
      }
    }
  }
  return hazards;
}
