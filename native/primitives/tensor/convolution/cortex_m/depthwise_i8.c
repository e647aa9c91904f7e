// An int8 depthwise convolution, which reads its input where it lies, a block of channels at a
// time.
//
// A table in scratch has the address of the pixel under each tap, or of a pixel of padding. Away
// from the borders every tap moves alike, so one table and a growing offset serve a whole run of
// pixels.
#include "primitives/tensor/convolution/cortex_m/finish.h"

// Returns how many pixels the table serves, from `x` on.
static int32_t find_taps(const al_task *task, int32_t y, int32_t x, const int8_t **taps,
                         const int8_t *padding) {
  const al_convolution_axis down = task->step->convolution.vertical,
                            across = task->step->convolution.horizontal;
  const al_operand *image = &task->step->inputs[AL_IMAGE];
  const int32_t *filter = task->step->inputs[AL_WEIGHTS].shape + 2;  // its height and width
  const int32_t left = x * across.stride - across.before, width = al_width(image);
  const int32_t end = left + filter[1] * across.dilation, channels = al_channels(image);
  bool is_inside = left >= 0 && end - across.dilation < width;
  for (int32_t ky = 0, row = y * down.stride - down.before; ky < filter[0]; ky++) {
    const bool has_row = (uint32_t)row < (uint32_t)al_height(image);
    const int8_t *source = has_row ? al_row(&task->inputs[AL_IMAGE], row) : NULL;
    const uint32_t columns = has_row ? (uint32_t)width : 0;
    for (int32_t column = left; column < end; column += across.dilation)
      *taps++ = (uint32_t)column < columns ? source + column * channels : padding;
    is_inside &= has_row, row += down.dilation;
  }
  if (filter[0] * filter[1] % TAP_GROUP) *taps = taps[-1];  // its weights are 0
  return is_inside ? (width - 1 - (end - across.dilation)) / across.stride + 1 : 1;
}

AL_INLINE void convolve_pixels(const al_task *task, int32_t tap_count, int32_t count,
                               int8_t *target) {
  const al_convolution *convolution = &task->step->convolution;
  const int32_t channels = convolution->groups, zero = convolution->output_zero;
  const int8_t *const *taps = task->scratch;
  for (int32_t offset = 0; count; count--, target += channels) {
    const void *block = task->state;
    for (int32_t c = 0; c < channels; c += BLOCK_CHANNELS) {
      c = block_start(c, channels);
      block = convolve_block(taps, tap_count, offset + c, block, target + c, zero);
    }
    offset += convolution->horizontal.stride * channels;
  }
}

enum { TAPS_OF_3X3 = (9 + TAP_GROUP - 1) / TAP_GROUP * TAP_GROUP };

__attribute__((noinline)) static void convolve_3x3(const al_task *task, int32_t count,
                                                   int8_t *target) {
  convolve_pixels(task, TAPS_OF_3X3, count, target);
}

__attribute__((noinline)) static void convolve_any(const al_task *task, int32_t count,
                                                   int8_t *target) {
  convolve_pixels(task, padded_taps(task->step), count, target);
}

static void run(const al_task *task) {
  const al_step *step = task->step;
  const int32_t taps = padded_taps(step), channels = step->convolution.groups;
  const int32_t width = al_width(&step->outputs[0]);
  int8_t *padding = (int8_t *)task->scratch + taps * AL_POINTER_BYTES;
  memset(padding, step->convolution.input_zero, (size_t)channels);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    int8_t *target = al_row(&task->outputs[0], y);
    for (int32_t x = 0, count; x < width; x += count, target += count * channels) {
      count = smaller(find_taps(task, y, x, task->scratch, padding), width - x);
      (taps == TAPS_OF_3X3 ? convolve_3x3 : convolve_any)(task, count, target);
    }
  }
  finish_rows(task);
}

const al_kernel AL_EXPORTED(depthwise_i8) = {.run = run};
