// What the stencil, rank, warp and YUV kernels rely on.
#include <math.h>
#include <stdlib.h>

#include "cpu/checks.h"
#include "cpu/yuv.h"

enum { MAX_STENCIL_MAGNITUDE = 1 << 23, MAX_DIVISOR = 1 << 22 };

static al_status check_window(const al_step *step, int32_t height, int32_t width, const void *table,
                              const al_border *border, al_error *error) {
  CHECK(al_check_leading_axes(step, 4, error));
  CHECK(al_check_extent(&step->inputs[0], error));
  REQUIRE(height % 2 == 1 && width % 2 == 1 && height <= AL_MAX_WINDOW && width <= AL_MAX_WINDOW,
          "a window's sides are odd and at most %d, not %d and %d", AL_MAX_WINDOW, height, width);
  REQUIRE((int64_t)width * al_channels(&step->inputs[0]) <= INT32_MAX / 4,
          "a window %d wide of %d channels is too large", width, al_channels(&step->inputs[0]));
  REQUIRE(table, "the window's table is missing");
  return al_check_border(border, step->inputs[0].dtype, error);
}

al_status al_check_stencil(const al_step *step, al_error *error) {
  const al_stencil *stencil = &step->stencil;
  const bool whole = al_is_u8(step) || al_is_u8_i16(step);
  CHECK(al_check_types(whole || al_is_f32(step), step, "a stencil", error));
  CHECK(check_window(step, stencil->height, stencil->width, stencil->weights, &stencil->border,
                     error));
  double magnitude = 0;
  for (int32_t k = 0; k < stencil->height * stencil->width; k++) {
    const float weight = stencil->weights[k];
    REQUIRE(isfinite(weight), "weight %d is %g", k, weight);
    REQUIRE(!whole || (weight == truncf(weight) && fabsf(weight) <= INT16_MAX),
            "weight %d is %g, but a uint8 stencil takes whole numbers within +-%d", k, weight,
            INT16_MAX);
    magnitude += fabsf(weight);
  }
  REQUIRE(!whole || magnitude <= MAX_STENCIL_MAGNITUDE,
          "the weights' magnitudes sum to %g, past a uint8 stencil's limit of %d", magnitude,
          MAX_STENCIL_MAGNITUDE);
  const int32_t max_divisor = whole ? MAX_DIVISOR : 1;
  REQUIRE(stencil->divisor >= 1 && stencil->divisor <= max_divisor,
          "this stencil's divisor is 1 to %d, not %d", max_divisor, stencil->divisor);
  return AL_OK;
}

al_status al_check_rank(const al_step *step, al_error *error) {
  const al_rank *rank = &step->rank;
  CHECK(al_check_types(al_is_u8(step) || al_is_f32(step), step, "a rank", error));
  CHECK(check_window(step, rank->height, rank->width, rank->mask, &rank->border, error));
  REQUIRE(rank->index >= 0 && rank->index < al_mask_count(rank),
          "a mask of %d pixels has no rank %d", al_mask_count(rank), rank->index);
  return AL_OK;
}

al_status al_check_warp(const al_step *step, al_error *error) {
  const al_operand *image = &step->inputs[0], *output = &step->outputs[0];
  REQUIRE(step->input_count == 1 || step->input_count == 3, "a warp has 1 or 3 inputs, not %d",
          step->input_count);
  CHECK(al_check_leading_axes(step, 1, error));
  REQUIRE(al_channels(image) == al_channels(output), "a warp cannot turn %d channels into %d",
          al_channels(image), al_channels(output));
  const bool supported =
      step->warp.bilinear ? al_is_u8(step) || al_is_f32(step) : image->dtype == output->dtype;
  CHECK(al_check_types(supported, step, "this warp", error));
  CHECK(al_check_extent(image, error));
  CHECK(al_check_extent(output, error));
  REQUIRE(al_height(image) <= AL_MAX_WARP_SIDE && al_width(image) <= AL_MAX_WARP_SIDE,
          "a warp reads images of up to %d pixels a side", AL_MAX_WARP_SIDE);
  for (int32_t i = 1; i < step->input_count; i++) {
    const al_operand *map = &step->inputs[i];
    REQUIRE(map->dtype == AL_FLOAT32 && al_channels(map) == 1 &&
                al_height(map) == al_height(output) && al_width(map) == al_width(output),
            "input %d must be a float32 map of one channel and the output's size", i);
  }
  return al_check_border(&step->warp.border, image->dtype, error);
}

static al_status check_packing(al_yuv_packing packing, const al_operand *image, al_error *error) {
  REQUIRE((unsigned)packing <= AL_YUV_I420, "packing %d is unknown", (int)packing);
  const int32_t channels = al_channels(image);
  const bool even = al_width(image) % 2 == 0;
  const bool fits = packing == AL_YUV_PIXELS ? channels != 2 && channels <= 4
                    : al_is_420(packing)     ? even && channels == 1 && al_height(image) % 3 == 0
                                             : even && channels == 2;
  REQUIRE(fits, "an operand of %d x %d x %d does not fit packing %d", al_height(image),
          al_width(image), channels, (int)packing);
  return al_check_extent(image, error);
}

al_status al_check_yuv(const al_step *step, al_error *error) {
  const al_yuv *yuv = &step->yuv;
  const al_operand *input = &step->inputs[0], *output = &step->outputs[0];
  CHECK(al_check_types(al_is_u8(step), step, "a YUV conversion", error));
  CHECK(al_check_leading_axes(step, 1, error));
  CHECK(check_packing(yuv->input, input, error));
  CHECK(check_packing(yuv->output, output, error));
  REQUIRE(yuv->input != AL_YUV_PIXELS || yuv->output != AL_YUV_PIXELS,
          "neither operand of a YUV conversion is packed as YUV");
  REQUIRE(al_width(input) == al_width(output) &&
              al_yuv_height(yuv->input, input) == al_yuv_height(yuv->output, output),
          "the input and the output hold images of different sizes");
  for (int32_t o = 0; o < al_yuv_channels(yuv->output, output); o++) {
    const int16_t *weights = yuv->weights[o];
    REQUIRE(weights[0] != INT16_MIN &&
                abs(yuv->offsets[o]) + abs(weights[1]) + abs(weights[2]) <= INT16_MAX,
            "the sum for channel %d could overflow 16 bits", o);
  }
  return AL_OK;
}

al_status al_check_hsv(const al_step *step, al_error *error) {
  const int32_t from = al_channels(&step->inputs[0]), to = al_channels(&step->outputs[0]);
  CHECK(al_check_types(al_is_u8(step), step, "an HSV conversion", error));
  CHECK(al_check_leading_axes(step, 3, error));
  REQUIRE((from == 3 || from == 4) && to == 3,
          "an HSV conversion makes 3 channels of 3 or 4, not %d of %d", to, from);
  return al_check_extent(&step->inputs[0], error);
}
