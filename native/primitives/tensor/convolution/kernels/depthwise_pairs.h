// The window of a 3x3 depthwise convolution, for NEON without dot products.
//
// A vector holds eight channels of one pixel, as the image does. Two taps are multiplied and added
// in 16 bits (SMULL, SMLAL), and then widened into the sums (SADDW), which another pipe does. The
// general form widens the pixels first. Loads are cheap here, so no column is kept.
#pragma once

#include "primitives/tensor/convolution/kernels/depthwise_strip.h"

typedef struct {
  int32_t biases[GROUP_CHANNELS];
  float scales[GROUP_CHANNELS];
  int16_t weights[TAPS][GROUP_CHANNELS];
  alignas(VECTOR_BYTES) bool is_general;
  bool may_overflow;
} packed_group;

// Returns whether the usual form takes them. Without -128, no two products overflow.
static bool pack_taps(const int16_t filter[TAPS], int channel, packed_group *packed) {
  bool fits = true;
  for (int k = 0; k < TAPS; k++) {
    packed->weights[k][channel] = filter[k];
    fits &= -INT8_MAX <= filter[k] && filter[k] <= INT8_MAX;
  }
  return fits;
}

#if !defined(AL_PLAN_ONLY)

typedef struct {
  strip_job job;
  int32x4_t biases[2];
  vf32 scales[2];
  int8x8_t narrow_weights[TAPS];
  int16x8_t wide_weights[TAPS];
  ptrdiff_t from, to;  // the offsets of the next output pixel's first column, and of itself
  ptrdiff_t end;       // of the input columns
} window;

AL_INLINE int8x8_t load_tap(const window *w, int row, int column, bool is_inside) {
  const ptrdiff_t offset = w->from + column * w->job.channels;
  return vreinterpret_s8_u8(
      is_inside || (size_t)offset < (size_t)w->end
          ? veor_u8(vld1_u8(w->job.sources[row] + offset), vget_low_u8(w->job.flip))
          : vget_low_u8(w->job.padding));
}

AL_INLINE void add_usual(int32x4_t sums[2], const int8x8_t taps[TAPS],
                         const int8x8_t weights[TAPS]) {
  UNROLLED for (int k = 0; k < TAPS; k += 2) {
    int16x8_t products = vmull_s8(taps[k], weights[k]);
    if (k + 1 < TAPS) products = vmlal_s8(products, taps[k + 1], weights[k + 1]);
    sums[0] = vaddw_s16(sums[0], vget_low_s16(products));
    sums[1] = vaddw_high_s16(sums[1], products);
  }
}

AL_INLINE void add_general(int32x4_t sums[2], const int8x8_t taps[TAPS],
                           const int16x8_t weights[TAPS]) {
  UNROLLED for (int k = 0; k < TAPS; k++) {
    const int16x8_t wide = vmovl_s8(taps[k]);
    sums[0] = vmlal_s16(sums[0], vget_low_s16(wide), vget_low_s16(weights[k]));
    sums[1] = vmlal_high_s16(sums[1], wide, weights[k]);
  }
}

AL_INLINE void take_turn(window *w, int rows, int stride, bool general, bool is_inside,
                         bool has_second) {
  vf32 reals[4];
  UNROLLED for (int p = 0; p < 2; p++) {
    const int top = rows == 2 ? p : 0, left = rows == 2 ? 0 : p * stride;
    int8x8_t taps[TAPS];
    UNROLLED for (int k = 0; k < TAPS; k++) {
      taps[k] = load_tap(w, top + k / SIDE, left + k % SIDE, is_inside);
    }
    int32x4_t sums[] = {w->biases[0], w->biases[1]};
    if (general) {
      add_general(sums, taps, w->wide_weights);
    } else {
      add_usual(sums, taps, w->narrow_weights);
    }
    UNROLLED for (int v = 0; v < 2; v++) reals[2 * p + v] = scaled(sums[v], w->scales[v]);
  }
  store_turn(&w->job, round_to_bytes(reals, &w->job.rule), w->to, rows, has_second);
  w->from += 2 / rows * stride * w->job.channels;
  w->to += 2 / rows * w->job.channels;
}

AL_INLINE void slide(const strip_job *job, const packed_group *packed, ptrdiff_t channel, int rows,
                     int stride, bool general) {
  const ptrdiff_t step = job->channels, last = job->width * step;
  window w;
  w.job = *job;
  w.from = job->left * step + channel, w.to = channel, w.end = job->columns * step;
  if (!general) w.job.flip = u8_splat(USUAL_FLIP);
  UNROLLED for (int v = 0; v < 2; v++) {
    w.biases[v] = sum_load(packed->biases + v * LANES);
    w.scales[v] = f32_load(packed->scales + v * LANES);
  }
  UNROLLED for (int k = 0; k < TAPS; k++) {
    w.wide_weights[k] = vld1q_s16(packed->weights[k]);
    w.narrow_weights[k] = vmovn_s16(w.wide_weights[k]);
  }
  const ptrdiff_t second = rows == 2 ? 0 : step, reach = (SIDE - 1) * step + stride * second;
  while (w.to < last) {
    while (w.from >= 0 && w.from + reach < w.end && w.to + second < last)
      take_turn(&w, rows, stride, general, true, true);
    if (w.to < last) take_turn(&w, rows, stride, general, false, w.to + step < last);
  }
}

#endif
