// The horizontal pass of a resize, from one row of floats to another.
//
// Every output has taps of its own, so its inputs are gathered, a group of outputs at a time. With
// one channel a lane is an output, and one 8-byte load brings two of its taps. With more, a quad of
// lanes is up to four channels of an output pixel, and one 16-byte load brings one of its taps.
// The table holds each group's weights as whole vectors, in the order in which they are used.
#pragma once

#include "primitives/image/resize/axes.h"
#include "primitives/loops/tiles.h"

// Floats that the pass may read past the last tap, and write past the last group.
enum { ALONG_SLACK = 4 };

typedef struct {
  int32_t channels, taps;
  int32_t group_outputs, groups;
} along_shape;

typedef struct {
  int32_t channels, taps, groups;
  const int32_t *offsets;  // of each output's first tap, in floats from the row's start
  const float *weights;    // [group][tap][lane]
} along_table;

static along_shape along_shape_of(const al_step *step) {
  const int32_t channels = al_channels(&step->inputs[0]), taps = step->resize.horizontal.taps;
  const int32_t group_outputs = channels == 1 ? F32_LANES : QUADS;
  return (along_shape){.channels = channels,
                       .taps = channels == 1 ? (int32_t)round_up(taps, 2) : taps,
                       .group_outputs = group_outputs,
                       .groups = (al_width(&step->outputs[0]) + group_outputs - 1) / group_outputs};
}

// The outputs that fill up the last group repeat the last real one.
static void fill_along_table(const al_step *step, const along_shape *table, int32_t *offsets,
                             float *weights) {
  const al_resize_axis axis = al_horizontal(step);
  const int32_t lanes_an_output = F32_LANES / table->group_outputs;
  for (int32_t group = 0; group < table->groups; group++) {
    for (int lane = 0; lane < F32_LANES; lane++) {
      const int32_t output = group * table->group_outputs + lane / lanes_an_output;
      const ptrdiff_t x = smaller(output, al_width(&step->outputs[0]) - 1);
      offsets[output] = axis.first[x] * table->channels;
      for (int32_t k = 0; k < table->taps; k++) {
        const ptrdiff_t vector = (ptrdiff_t)group * table->taps + k;
        weights[vector * F32_LANES + lane] = k < axis.taps ? axis.weights[x * axis.taps + k] : 0;
      }
    }
  }
}

// Only a float32 image can hold the NaN or infinity that a weight of 0 has to hide.
AL_INLINE vf32 weigh_tap(vf32 values, const float *weights, al_dtype dtype) {
  return dtype == AL_FLOAT32 ? f32_weigh(values, f32_load(weights))
                             : f32_multiply(values, f32_load(weights));
}

AL_INLINE void resample_lanes(along_table table, int32_t taps, al_dtype dtype, const float *row,
                              float *target) {
  for (int32_t group = 0; group < table.groups; group++) {
    vf32 sum = f32_splat(0);
    for (int32_t k = 0; k < taps; k += 2) {
      vf32 first, second;
      f32_gather_pairs(row + k, table.offsets, &first, &second);
      first = weigh_tap(first, table.weights, dtype);
      second = weigh_tap(second, table.weights + F32_LANES, dtype);
      sum = f32_add(k == 0 ? first : f32_add(sum, first), second);
      table.weights += 2 * F32_LANES;
    }
    f32_store(target, sum);
    table.offsets += F32_LANES;
    target += F32_LANES;
  }
}

AL_INLINE void resample_quads(along_table table, int32_t taps, al_dtype dtype, const float *row,
                              float *target) {
  for (int32_t group = 0; group < table.groups; group++) {
    vf32 sum = weigh_tap(f32_gather_quads(row, table.offsets), table.weights, dtype);
    for (ptrdiff_t k = 1; k < taps; k++) {
      const vf32 values = f32_gather_quads(row + k * table.channels, table.offsets);
      sum = f32_add(sum, weigh_tap(values, table.weights + k * F32_LANES, dtype));
    }
    f32_scatter_quads(target, table.channels, sum);
    table.weights += (ptrdiff_t)taps * F32_LANES;
    table.offsets += QUADS;
    target += QUADS * table.channels;
  }
}

AL_INLINE void resample_with_taps(along_table table, int32_t taps, al_dtype dtype, const float *row,
                                  float *target) {
  if (table.channels == 1) {
    resample_lanes(table, taps, dtype, row, target);
    return;
  }
  // A pixel's last quad may spill into the next pixel's first, so that one is written after it.
  for (int32_t c = (table.channels - 1) / 4 * 4; c >= 0; c -= 4) {
    resample_quads(table, taps, dtype, row + c, target + c);
  }
}

AL_INLINE void resample_along(along_table table, al_dtype dtype, const float *row, float *target) {
  if (table.taps == 2) {
    resample_with_taps(table, 2, dtype, row, target);
  } else {
    resample_with_taps(table, table.taps, dtype, row, target);
  }
}
