// Random valid yuv steps.
#include "primitives/image/yuv/lines.h"
#include "tests/steps.h"

static al_operand packed_yuv(al_yuv_packing packing, int32_t height, int32_t width) {
  static const int32_t channels[] = {1, 3, 3, 4};
  if (al_is_420(packing)) return packed_image(AL_UINT8, height / 2 * 3, width, 1);
  return packed_image(AL_UINT8, height, width,
                      packing == AL_YUV_PIXELS ? channels[random_between(0, 3)] : 2);
}

static void make_step(test_step *test) {
  al_yuv *yuv = &test->step.yuv;
  yuv->input = (al_yuv_packing)random_between(AL_YUV_YUYV, AL_YUV_I420);
  yuv->output = (al_yuv_packing)random_between(AL_YUV_YUYV, AL_YUV_I420);
  if (!one_in(4)) *(one_in(2) ? &yuv->input : &yuv->output) = AL_YUV_PIXELS;
  const bool even = al_is_420(yuv->input) || al_is_420(yuv->output);
  const int32_t height = random_between(1, 4) * (even ? 2 : 1), width = (random_width() + 1) & ~1;
  test->step.inputs[0] = packed_yuv(yuv->input, height, width);
  test->step.outputs[0] = packed_yuv(yuv->output, height, width);
  const int32_t limit = one_in(3) ? INT16_MAX : 9000;
  for (int o = 0; o < 4; o++) {
    for (int i = 0; i < 3; i++)
      yuv->weights[o][i] = (int16_t)(random_between(-limit, limit) / (i ? 3 : 1));
    yuv->offsets[o] = (int16_t)random_between(-2000, INT16_MAX / 3);
  }
  for (int o = 1; o < 3 && !one_in(4); o++) yuv->weights[o][0] = yuv->weights[0][0];
  yuv->lowest_luma = one_in(2) ? 16 : 0;
}

const test_steps yuv_test_steps = {.make = make_step};
