// An int8 convolution or dense layer, as a product of patches with tiles of packed weights.
//
// It takes a few output pixels at a time. Their patches are gathered into scratch, unless the
// filter is 1x1 and a patch is a pixel. Then every tile is read once, straight from flash, for
// those pixels.
#include "primitives/tensor/convolution/cortex_m/finish.h"

typedef struct {
  const int8_t *patch;
  int8_t *target;
} pixel;

// What every pixel of a call shares.
typedef struct {
  const int8_t *tiles;
  const float *scales;
  int32_t channels, zero;
  product shape;
} layer;

__attribute__((noinline)) static void gather(const al_task *task, int32_t y, int32_t x,
                                             int8_t *patch) {
  const al_convolution *convolution = &task->step->convolution;
  const al_convolution_axis *down = &convolution->vertical, *across = &convolution->horizontal;
  const al_operand *image = &task->step->inputs[AL_IMAGE];
  const int32_t *filter = task->step->inputs[AL_WEIGHTS].shape + 2;  // its height and width
  const int32_t channels = al_channels(image), left = x * across->stride - across->before;
  const bool is_one_run = across->dilation == 1 && across->spacing == 1 && left >= 0 &&
                          left + filter[1] <= al_width(image);
  const int32_t runs = is_one_run ? 1 : filter[1];
  const int32_t run_bytes = is_one_run ? filter[1] * channels : channels;
  for (int32_t ky = 0, at = y * down->stride - down->before; ky < filter[0]; ky++) {
    const int32_t row = al_input_at(down, at + ky * down->dilation, al_height(image));
    const int8_t *source = row < 0 ? NULL : al_row(&task->inputs[AL_IMAGE], row);
    if (source && is_one_run) {
      copy_bytes(patch, source + left * channels, run_bytes);
      patch += run_bytes;
      continue;
    }
    for (int32_t kx = 0; kx < runs; kx++, patch += run_bytes) {
      const int32_t column = al_input_at(across, left + kx * across->dilation, al_width(image));
      if (source && column >= 0) {
        copy_bytes(patch, source + column * channels, run_bytes);
      } else {
        memset(patch, convolution->input_zero, (size_t)run_bytes);
      }
    }
  }
}

AL_INLINE void multiply_tile(const layer *given, const int8_t *tile, int32_t channel, int32_t lanes,
                             const pixel *each, const pixel *end) {
  const vscales scales = scales_load(given->scales + channel, lanes);
  const int32_t length = given->shape.length, zero = given->zero;
  do {
    const vsums sums = multiply_patch(each->patch, tile, length);
    store_requantized(each->target + channel, sums, scales, zero, lanes);
  } while (++each < end);
}

__attribute__((noinline)) static void multiply_each(const layer *given, const pixel *pixels,
                                                    const pixel *end) {
  const int8_t *tile = given->tiles;
  int32_t c = 0;
  for (; c + TILE_CHANNELS <= given->channels; c += TILE_CHANNELS, tile += given->shape.tile_bytes)
    multiply_tile(given, tile, c, TILE_CHANNELS, pixels, end);
  if (c < given->channels) multiply_tile(given, tile, c, given->channels - c, pixels, end);
}

#if defined(AL_SET_dsp)
__attribute__((noinline)) static void multiply_two(const layer *given, const pixel *pixels,
                                                   uint32_t *wide) {
  const int32_t depth = given->shape.depth, zero = given->zero;
  const int8_t *tile = given->tiles;
  const float *scale = given->scales, *end = scale + (given->channels & -TILE_CHANNELS);
  int8_t *first = pixels[0].target;
  const ptrdiff_t apart = pixels[1].target - first;
  vsums a, b;
  widen_patches(wide, pixels[0].patch, pixels[1].patch, depth);
  for (; scale < end; scale += TILE_CHANNELS, first += TILE_CHANNELS) {
    tile = multiply_widened(wide, tile, depth, &a, &b);
    const vscales scales = scales_load(scale, TILE_CHANNELS);
    store_requantized(first, a, scales, zero, TILE_CHANNELS);
    store_requantized(first + apart, b, scales, zero, TILE_CHANNELS);
  }
  if (given->channels % TILE_CHANNELS == 0) return;
  multiply_widened(wide, tile, depth, &a, &b);
  store_requantized(first, a, scales_load(scale, 1), zero, 1);
  store_requantized(first + apart, b, scales_load(scale, 1), zero, 1);
}
#endif

static void multiply(const layer *given, const pixel *pixels, int32_t count, int8_t *scratch) {
#if defined(AL_SET_dsp)
  if (count == 2) {
    multiply_two(given, pixels, (void *)(scratch + given->shape.gathered_bytes));
    return;
  }
#endif
  (void)scratch;
  multiply_each(given, pixels, pixels + count);
}

static void run(const al_task *task) {
  const al_step *step = task->step;
  const layer given = {task->state, al_scales(step), al_channels(&step->outputs[0]),
                       step->convolution.output_zero, product_of(step)};
  const int32_t width = al_width(&step->outputs[0]);
  const int32_t pitch = step->convolution.horizontal.stride * given.shape.length;
  pixel pixels[MOST_PIXELS];
  int32_t count = 0;
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    int8_t *target = al_row(&task->outputs[0], y);
    const int8_t *source = NULL;
    if (!given.shape.gathers)
      source = al_row(&task->inputs[AL_IMAGE], y * step->convolution.vertical.stride);
    for (int32_t x = 0; x < width; x++, target += given.channels) {
      if (source) {
        pixels[count] = (pixel){source + x * pitch, target};
      } else {
        int8_t *patch = (int8_t *)task->scratch + count * given.shape.depth;
        gather(task, y, x, patch);
        pixels[count] = (pixel){patch, target};
      }
      if (++count == given.shape.pixels) multiply(&given, pixels, count, task->scratch), count = 0;
    }
  }
  if (count) multiply(&given, pixels, count, task->scratch);
  finish_rows(task);
}

const al_kernel AL_EXPORTED(convolution_i8) = {.run = run};
