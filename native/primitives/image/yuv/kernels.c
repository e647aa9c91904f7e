// Converts to, from and between YUV packings.
//
// A vector of pixels is held as its even and its odd ones, 16 bits a lane. Two pixels that share
// their U and V then sit in the same lane, so chroma is never spread out or gathered. A row is read
// from left to right, and its last vector steps back to end with it.
#include "primitives/image/yuv/lines.h"

#include "primitives/loops/tiles.h"
#include "simd/pixels.h"

// Each channel as 256 * (value - 128).
typedef struct {
  vi16 even[3], odd[3];
} pixel_pairs;

// One row of the input's pixels.
typedef struct {
  al_yuv_packing packing;
  int32_t channels;
  const uint8_t *row, *u, *v;  // where each begins; u and v for 4:2:0 only
  vu8 lowest_luma;
} source_row;

typedef struct {
  vi16 weights[3], offset;
} channel_sum;

AL_INLINE source_row source_at(const al_task *task, int32_t y) {
  const al_yuv *yuv = &task->step->yuv;
  const al_operand *input = &task->step->inputs[0];
  const al_yuv_line u = al_line_of(yuv->input, input, 1, y),
                    v = al_line_of(yuv->input, input, 2, y);
  const uint8_t *u_row = al_row(&task->inputs[0], u.row), *v_row = al_row(&task->inputs[0], v.row);
  const bool planar = yuv->input == AL_YUV_I420;
  return (source_row){yuv->input,
                      al_channels(input),
                      al_row(&task->inputs[0], y),
                      u_row + (planar ? u.first : 0),
                      v_row + (planar ? v.first : 0),
                      u8_splat(yuv->lowest_luma)};
}

AL_INLINE channel_sum sum_for(const al_task *task, int32_t channel) {
  const al_yuv *yuv = &task->step->yuv;
  channel_sum sum = {.offset = i16_splat(yuv->offsets[channel])};
  for (int i = 0; i < 3; i++) sum.weights[i] = i16_splat(yuv->weights[channel][i]);
  return sum;
}

AL_INLINE vi16 load_centred(const uint8_t *p) {
  return i16_multiply_add(i16_splat(INT16_MIN), i16_load_u8(p), i16_splat(256));
}

AL_INLINE pixel_pairs load_yuv(const source_row *source, ptrdiff_t x) {
  vu8 luma, chroma;
  vi16 u, v;
  if (source->packing == AL_YUV_I420) {
    luma = u8_load(source->row + x);
    u = load_centred(source->u + x / 2);
    v = load_centred(source->v + x / 2);
  } else {
    if (al_is_420(source->packing)) {
      luma = u8_load(source->row + x);
      chroma = u8_load(source->u + x);
    } else {
      vu8 planes[2];
      u8_load_planes(source->row + 2 * x, 2, planes);
      luma = source->packing == AL_YUV_YUYV ? planes[0] : planes[1];
      chroma = source->packing == AL_YUV_YUYV ? planes[1] : planes[0];
    }
    u = source->packing == AL_YUV_NV21 ? i16_centre_odd(chroma) : i16_centre_even(chroma);
    v = source->packing == AL_YUV_NV21 ? i16_centre_even(chroma) : i16_centre_odd(chroma);
  }
  luma = u8_higher(luma, source->lowest_luma);
  return (pixel_pairs){{i16_centre_even(luma), u, v}, {i16_centre_odd(luma), u, v}};
}

AL_INLINE pixel_pairs load_any(const source_row *source, ptrdiff_t x) {
  if (source->packing != AL_YUV_PIXELS) return load_yuv(source, x);
  vu8 planes[4] = {u8_splat(128), u8_splat(128), u8_splat(128)};
  const uint8_t *p = source->row + x * source->channels;
  source->channels == 3   ? u8_load_planes(p, 3, planes)
  : source->channels == 4 ? u8_load_planes(p, 4, planes)
                          : u8_load_planes(p, 1, planes);
  pixel_pairs pairs;
  for (int c = 0; c < 3; c++) {
    pairs.even[c] = i16_centre_even(planes[c]);
    pairs.odd[c] = i16_centre_odd(planes[c]);
  }
  return pairs;
}

AL_INLINE vi16 weigh_chroma(const channel_sum *sum, const vi16 *values) {
  return i16_add(i16_add(sum->offset, i16_multiply_fraction(values[1], sum->weights[1])),
                 i16_multiply_fraction(values[2], sum->weights[2]));
}

// Only this addition can overflow, and only where the sample saturates anyway.
AL_INLINE vi16 add_luma(vi16 chroma, const channel_sum *sum, const vi16 *values) {
  return i16_add_saturate(chroma, i16_multiply_fraction(values[0], sum->weights[0]));
}

AL_INLINE vi16 weigh(const channel_sum *sum, const vi16 *values) {
  return add_luma(weigh_chroma(sum, values), sum, values);
}

AL_INLINE vu8 weigh_pixels(const channel_sum *sum, const pixel_pairs *pairs) {
  return u8_from_even_and_odd(weigh(sum, pairs->even), weigh(sum, pairs->odd));
}

// Adds each pair's share of the mean over `pixels`. The values are multiples of 256, so it is
// exact.
AL_INLINE void add_to_means(vi16 *means, const pixel_pairs *pairs, int pixels) {
  const vi16 share = i16_splat((int16_t)(32768 / pixels));
  for (int c = 0; c < 3; c++) {
    means[c] = i16_add(means[c], i16_add(i16_multiply_fraction(pairs->even[c], share),
                                         i16_multiply_fraction(pairs->odd[c], share)));
  }
}

#define FOR_EACH_VECTOR(task)                                                               \
  for (ptrdiff_t width = al_width(&(task)->step->inputs[0]), next = 0, x = 0; next < width; \
       next += U8_LANES, x = smaller(next, width - U8_LANES))

AL_INLINE void unpack_row(const al_task *task, int32_t y, int channels) {
  const source_row source = source_at(task, y);
  uint8_t *target = al_row(&task->outputs[0], y);
  channel_sum sums[4];
  for (int c = 0; c < channels; c++) sums[c] = sum_for(task, c);
  FOR_EACH_VECTOR(task) {
    const pixel_pairs pairs = channels == 1 ? load_any(&source, x) : load_yuv(&source, x);
    vu8 planes[4];
    for (int c = 0; c < channels; c++) planes[c] = weigh_pixels(&sums[c], &pairs);
    u8_store_planes(target + x * channels, channels, planes);
  }
}

// The usual way to three channels: Y has the same weight in each. `rows` is 1, or 2 that share
// their chroma, which is then weighed once. `packing` repeats the input's, as a constant where that
// pays.
AL_INLINE void unpack_rgb(const al_task *task, int32_t y, int rows, al_yuv_packing packing) {
  source_row sources[2];
  uint8_t *targets[2];
  for (int k = 0; k < rows; k++) {
    sources[k] = source_at(task, y + k);
    sources[k].packing = packing;
    targets[k] = al_row(&task->outputs[0], y + k);
  }
  const channel_sum sums[] = {sum_for(task, 0), sum_for(task, 1), sum_for(task, 2)};
  FOR_EACH_VECTOR(task) {
    pixel_pairs pairs[2];
    vi16 chroma[3], even[3], odd[3];
    for (int k = 0; k < rows; k++) pairs[k] = load_yuv(&sources[k], x);
    for (int c = 0; c < 3; c++) chroma[c] = weigh_chroma(&sums[c], pairs[0].even);
#pragma GCC unroll 2
    for (int k = 0; k < rows; k++) {
      for (int c = 0; c < 3; c++) {
        even[c] = add_luma(chroma[c], &sums[0], pairs[k].even);
        odd[c] = add_luma(chroma[c], &sums[0], pairs[k].odd);
      }
      u8_store_even_and_odd_triples(targets[k] + 3 * x, even, odd);
    }
  }
}

static bool makes_rgb(const al_step *step) {
  const al_yuv *yuv = &step->yuv;
  return yuv->output == AL_YUV_PIXELS && al_channels(&step->outputs[0]) == 3 &&
         yuv->weights[0][0] == yuv->weights[1][0] && yuv->weights[0][0] == yuv->weights[2][0];
}

static void run_rgb(const al_task *task) {
  const al_yuv_packing packing = task->step->yuv.input;
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    if (packing != AL_YUV_NV12) {
      unpack_rgb(task, y, 1, packing);
    } else if (y % 2 == 0 && y + 1 < task->rows.end) {
      unpack_rgb(task, y++, 2, AL_YUV_NV12);
    } else {
      unpack_rgb(task, y, 1, AL_YUV_NV12);
    }
  }
}

static void pack_422_row(const al_task *task, int32_t y) {
  const source_row source = source_at(task, y);
  const channel_sum sums[] = {sum_for(task, 0), sum_for(task, 1), sum_for(task, 2)};
  const bool luma_first = task->step->yuv.output == AL_YUV_YUYV;
  uint8_t *target = al_row(&task->outputs[0], y);
  FOR_EACH_VECTOR(task) {
    const pixel_pairs pairs = load_any(&source, x);
    vi16 means[3] = {0};
    add_to_means(means, &pairs, 2);
    const vu8 luma = weigh_pixels(&sums[0], &pairs),
              chroma = u8_from_even_and_odd(weigh(&sums[1], means), weigh(&sums[2], means));
    const vu8 planes[] = {luma_first ? luma : chroma, luma_first ? chroma : luma};
    u8_store_planes(target + 2 * x, 2, planes);
  }
}

// Interleaves the channels of `even` and `odd`. If they are one line, it is written alone.
static void pack_chroma(const al_task *task, const al_yuv_line *even, const al_yuv_line *odd) {
  const source_row sources[] = {source_at(task, even->y), source_at(task, even->y + 1)};
  const channel_sum sums[] = {sum_for(task, even->channel), sum_for(task, odd->channel)};
  uint8_t *target = (uint8_t *)al_row(&task->outputs[0], even->row) + even->first;
  FOR_EACH_VECTOR(task) {
    vi16 means[3] = {0};
    for (int k = 0; k < 2; k++) {
      const pixel_pairs pairs = load_any(&sources[k], x);
      add_to_means(means, &pairs, 4);
    }
    if (even == odd) {
      const vi16 samples = i16_multiply_fraction(
          i16_add_saturate(weigh(&sums[0], means), i16_splat(-32)), i16_splat(512));  // >> 6
      const vu8 bytes = u8_from_i16(samples, samples);
      memcpy(target + x / 2, &bytes, I16_LANES);
    } else {
      u8_store(target + x, u8_from_even_and_odd(weigh(&sums[0], means), weigh(&sums[1], means)));
    }
  }
}

static void run(const al_task *task) {
  if (makes_rgb(task->step)) {
    run_rgb(task);
    return;
  }
  const al_yuv *yuv = &task->step->yuv;
  for (int32_t row = task->rows.begin; row < task->rows.end; row++) {
    al_yuv_line lines[4];
    const int32_t count = al_lines_in_row(task->step, row, lines);
    if (count == 1) {
      unpack_row(task, row, 1);
    } else if (yuv->output == AL_YUV_I420) {
      for (int i = 0; i < 2; i++) pack_chroma(task, &lines[i], &lines[i]);
    } else if (count == 2) {
      pack_chroma(task, &lines[lines[0].first], &lines[lines[1].first]);
    } else if (yuv->output != AL_YUV_PIXELS) {
      pack_422_row(task, row);
    } else if (count == 4) {
      unpack_row(task, row, 4);
    } else {
      unpack_row(task, row, 3);
    }
  }
}

static bool fills_a_vector(const al_step *step) { return al_width(&step->inputs[0]) >= U8_LANES; }

const al_kernel AL_KERNELS(yuv)[] = {
    AL_KERNEL("yuv_u8", fills_a_vector, NULL, NULL, run),
    {0},
};
