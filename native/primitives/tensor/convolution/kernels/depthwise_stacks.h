// The window of a 3x3 depthwise convolution, for the sets whose dot products take four bytes a
// lane.
//
// A lane holds a stack: its channel's bytes in one column of up to four rows. One dot product is
// then a column of the kernel, for the upper three rows or the lower three. So a window of three
// stacks slides along the rows in registers, and each column is loaded once.
#pragma once

#include "primitives/tensor/convolution/kernels/depthwise_strip.h"

_Static_assert(STACK_VECTORS *LANES == GROUP_CHANNELS, "a stack holds a group's channels");

// In the general form, a weight less its zero point is the sum of two parts.
typedef struct {
  int32_t biases[GROUP_CHANNELS];
  float scales[GROUP_CHANNELS];
  weight_element weights[2][SIDE][GROUP_CHANNELS][TAP_DEPTH];  // by part and column
  alignas(VECTOR_BYTES) bool is_general;
  bool may_overflow;
} packed_group;

// Returns whether the usual form takes them.
static bool pack_taps(const int16_t filter[TAPS], int channel, packed_group *packed) {
  bool fits = true;
  for (int k = 0; k < TAPS; k++) {
    const int8_t most = (int8_t)larger(smaller(filter[k], INT8_MAX), INT8_MIN);
    packed->weights[0][k % SIDE][channel][k / SIDE] = most;
    packed->weights[1][k % SIDE][channel][k / SIDE] = (int8_t)(filter[k] - most);
    fits &= most == filter[k];
  }
  return fits;
}

#if !defined(AL_PLAN_ONLY)

typedef struct {
  strip_job job;
  const int32_t *starts;  // of the sums
  vf32 rests[STACK_VECTORS], scales[STACK_VECTORS];
  vtaps weights[2][2][SIDE][STACK_VECTORS];  // by row, part and column
  vtaps columns[SIDE][STACK_VECTORS];
  ptrdiff_t from, to;  // the offsets of the next input column and output pixel
  ptrdiff_t end;       // of the input columns
  bool may_overflow;
} window;

AL_INLINE void load_column(window *w, int k, int rows, bool is_inside) {
  if (is_inside || (size_t)w->from < (size_t)w->end) {
    taps_stack(w->columns[k], w->job.sources, rows + SIDE - 1, w->from, w->job.flip);
  } else {
    UNROLLED for (int v = 0; v < STACK_VECTORS; v++) w->columns[k][v] = taps_load(&w->job.padding);
  }
  w->from += w->job.channels;
}

// One pixel of each row. A column is loaded only once the oldest is used up, so that it can take
// that one's registers.
AL_INLINE void filter_pixel(window *w, vf32 *reals, int rows, int stride, bool general,
                            bool is_inside) {
  vsum sums[2 * STACK_VECTORS];
  UNROLLED for (int i = 0; i < rows * STACK_VECTORS; i++) {
    sums[i] = sum_load_again(w->starts + i % STACK_VECTORS * LANES);
  }
  UNROLLED for (int k = 0; k < SIDE; k++) {
    if (k >= SIDE - stride) load_column(w, k, rows, is_inside);
    UNROLLED for (int part = 0; part <= general; part++) {
      UNROLLED for (int i = 0; i < rows * STACK_VECTORS; i++) {
        const int r = i / STACK_VECTORS, v = i % STACK_VECTORS;
        sums[i] = sum_add_products(sums[i], w->columns[k][v], w->weights[r][part][k][v]);
      }
#if defined(AL_USES_NEON)
      // Otherwise GCC finishes one sum after another, and a core that runs in order waits for each.
      UNROLLED for (int i = 0; i < rows * STACK_VECTORS; i += 2) {
        __asm__ volatile("" : "+w"(sums[i]), "+w"(sums[i + 1]));
      }
#endif
    }
  }
  UNROLLED for (int i = 0; i < rows * STACK_VECTORS; i++) {
    const int v = i % STACK_VECTORS;
    const vf32 sum = general ? sum_to_f32(sums[i]) : small_sum_to_f32(sums[i], w->rests[v]);
    reals[i] = f32_multiply(sum, w->scales[v]);
  }
  UNROLLED for (int k = stride; k < SIDE; k++) {
    UNROLLED for (int v = 0; v < STACK_VECTORS; v++) w->columns[k - stride][v] = w->columns[k][v];
  }
}

AL_INLINE void take_turn(window *w, int rows, int stride, bool general, bool is_inside,
                         bool has_second) {
  vf32 reals[4];
  filter_pixel(w, reals, rows, stride, general, is_inside);
  if (rows == 1) filter_pixel(w, reals + STACK_VECTORS, rows, stride, general, is_inside);
#if !defined(AL_USES_NEON)  // NEON's own conversion saturates
  limit_to_int16(reals, 4, general && w->may_overflow);
#endif
  const vu8 bytes =
      general ? round_to_bytes(reals, &w->job.rule) : round_small_to_bytes(reals, &w->job.rule);
  store_turn(&w->job, bytes, w->to, rows, has_second);
  w->to += 2 / rows * w->job.channels;
}

AL_INLINE void slide(const strip_job *job, const packed_group *packed, ptrdiff_t channel, int rows,
                     int stride, bool general) {
  static const uint8_t zeros[LANES];
  const ptrdiff_t step = job->channels, last = job->width * step;
  window w;
  vsum starts[STACK_VECTORS];
  w.job = *job, w.starts = general || !HAS_SMALL_SUMS ? packed->biases : (const int32_t *)starts;
  w.from = job->left * step + channel, w.to = channel, w.end = job->columns * step;
  w.may_overflow = packed->may_overflow;
  if (!general) w.job.flip = u8_splat(USUAL_FLIP);
  UNROLLED for (int v = 0; v < STACK_VECTORS; v++) {
    const vsum biases = sum_load(packed->biases + v * LANES);
    starts[v] = small_sum_start(biases), w.rests[v] = small_sum_rest(biases);
    w.scales[v] = f32_load(packed->scales + v * LANES);
    UNROLLED for (int i = 0; i < (1 + general) * SIDE; i++) {
      const vtaps upper = taps_load(packed->weights[i / SIDE][i % SIDE][v * LANES]);
      w.weights[0][i / SIDE][i % SIDE][v] = upper;
      w.weights[1][i / SIDE][i % SIDE][v] = taps_push(upper, zeros, 0);
    }
  }
  UNROLLED for (int k = 0; k < SIDE - stride; k++) load_column(&w, k, rows, false);
  // After two pixels, the columns are back in the registers in which they began.
  while (w.from >= 0 && w.from + (2 * stride - 1) * step < w.end && w.to + step < last) {
    UNROLLED for (int r = 0; r < rows; r++) take_turn(&w, rows, stride, general, true, true);
  }
  while (w.to < last) take_turn(&w, rows, stride, general, false, w.to + step < last);
}

#endif
