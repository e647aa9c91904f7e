// The steps that the yuv primitive takes, and the rows that they read.
#include "primitives/descriptor.h"
#include "primitives/image/yuv/lines.h"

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

static al_status validate(const al_step *step, al_error *error) {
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

static al_range window(const al_step *step, int32_t input, al_range rows) {
  const al_operand *image = &step->inputs[input];
  al_range read = {al_height(image), 0};
  for (int32_t row = rows.begin; row < rows.end; row++) {
    al_yuv_line lines[4];
    const int32_t count = al_lines_in_row(step, row, lines);
    for (int32_t i = 0; i < count; i++) {
      // Y comes first in every packing, and V last.
      const int32_t top = lines[i].y, bottom = top + lines[i].down - 1;
      const int32_t last = al_line_of(step->yuv.input, image, 2, bottom).row;
      if (top < read.begin) read.begin = top;
      if (last >= read.end) read.end = last + 1;
    }
  }
  return read;
}

const al_descriptor al_yuv_descriptor = {
    .most_inputs = 1,
    .validate = validate,
    .window = window,
    .kernels = {AL_SIMD_KERNELS(yuv)},
};
