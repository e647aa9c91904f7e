// Mixes three or four channels into one, as in RGB to gray.
//
// A row is read once from left to right. Each lane takes one pixel, so the work is in pulling the
// interleaved channels apart, which the vector layer does in the way that suits the processor.

#include "primitives/image/mix/kernels/pick.h"
#include "primitives/loops/contiguous_rows.h"

static float scaled_weight(const al_step *step, int channel) {
  return rintf(step->mix.weights[0][channel] * (1 << WEIGH_BITS));
}

static bool makes_one_channel(const al_step *step) {
  return step->input_count == 1 && step->mix.offsets[0] == 0 &&
         al_channels(&step->inputs[0]) >= (al_is_f32(step) ? 2 : 3) &&
         al_channels(&step->outputs[0]) == 1;
}

static bool accepts_u8(const al_step *step) {
  if (!al_is_u8(step) || !makes_one_channel(step)) return false;
  for (int c = 0; c < al_channels(&step->inputs[0]); c++) {
    if (fabsf(scaled_weight(step, c)) > INT16_MAX) return false;
  }
  return true;
}

static bool accepts_f32(const al_step *step) { return al_is_f32(step) && makes_one_channel(step); }

// There is enough work on each pixel to keep the processor from reading far ahead by itself.
AL_INLINE vu8 weigh_pixels(const uint8_t *pixels, int channels, const int16_t *weights) {
  prefetch_ahead(pixels, PREFETCH_DISTANCE, channels * U8_LANES);
  return u8_weigh_pixels(pixels, channels, weights);
}

AL_INLINE vu8 weigh_three(const void *pixels, const void *same, const void *weights) {
  (void)same;
  return weigh_pixels(pixels, 3, weights);
}

AL_INLINE vu8 weigh_four(const void *pixels, const void *same, const void *weights) {
  (void)same;
  return weigh_pixels(pixels, 4, weights);
}

AL_INLINE vf32 mix_pixels_f32(const float *pixels, int channels, const vf32 *weights) {
  int32_t offsets[F32_LANES];
  for (int i = 0; i < F32_LANES; i++) offsets[i] = i * channels;
  // The last pair of three channels starts at the second, so as not to read past the pixel.
  vf32 planes[AL_MAX_MIX_CHANNELS];
  f32_gather_pairs(pixels + channels - 2, offsets, &planes[channels - 2], &planes[channels - 1]);
  f32_gather_pairs(pixels, offsets, &planes[0], &planes[1]);
  vf32 sum = f32_multiply(planes[0], weights[0]);
  for (int c = 1; c < channels; c++) sum = f32_add(sum, f32_multiply(planes[c], weights[c]));
  return sum;
}

AL_INLINE void mix_tile_f32(const float *source, int channels, const vf32 *weights, float *target,
                            ptrdiff_t x, ptrdiff_t count) {
  vf32 mixed[TILE_VECTORS] = {0};
  for (int v = 0; v < TILE_VECTORS && v * F32_LANES < count; v++) {
    tile_stage stage;
    const ptrdiff_t left = smaller(count - v * F32_LANES, F32_LANES);
    const float *pixels = readable(source + (x + v * F32_LANES) * channels, left, F32_LANES,
                                   (size_t)channels * sizeof *source, &stage);
    mixed[v] = mix_pixels_f32(pixels, channels, weights);
  }
  store_f32_tile(target, AL_FLOAT32, x, count, mixed);
}

AL_INLINE void mix_f32(const al_task *task, int channels) {
  const ptrdiff_t width = al_width(&task->step->inputs[0]);
  vf32 weights[AL_MAX_MIX_CHANNELS];
  for (int c = 0; c < channels; c++) weights[c] = f32_splat(task->step->mix.weights[0][c]);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const float *source = al_row(&task->inputs[0], y);
    float *target = al_row(&task->outputs[0], y);
    FOR_EACH_OVERLAPPING_TILE(width, F32_TILE,
                              mix_tile_f32(source, channels, weights, target, x, count));
  }
}

static void run_u8(const al_task *task) {
  const int32_t channels = al_channels(&task->step->inputs[0]);
  int16_t weights[AL_MAX_MIX_CHANNELS];
  for (int c = 0; c < AL_MAX_MIX_CHANNELS; c++)
    weights[c] = c < channels ? (int16_t)scaled_weight(task->step, c) : 0;
  channels == 3 ? map_vectors(task, weigh_three, weights, 3)
                : map_vectors(task, weigh_four, weights, 4);
}

static void run_f32(const al_task *task) {
  if (al_channels(&task->step->inputs[0]) == 2) {
    mix_f32(task, 2);
  } else if (al_channels(&task->step->inputs[0]) == 3) {
    mix_f32(task, 3);
  } else {
    mix_f32(task, 4);
  }
}

const al_kernel AL_KERNELS(mix)[] = {
    AL_KERNEL("mix_pick_u8", only_picks, NULL, NULL, run_pick),
    AL_KERNEL("mix_u8", accepts_u8, NULL, NULL, run_u8),
    AL_KERNEL("mix_f32", accepts_f32, NULL, NULL, run_f32),
    {0},
};
