// Random stencils, ranks, warps, YUV conversions and picks of channels.
#include <math.h>

#include "cpu/yuv.h"
#include "tests/random.h"
#include "tests/steps.h"

static int32_t random_side(void) { return 1 + 2 * random_between(0, one_in(6) ? 10 : 2); }

// The reference's work grows with the window, so a large one gets a small image.
static void set_window_images(al_step *step, al_dtype from, al_dtype to, int32_t area) {
  const int32_t height = random_between(1, area > 49 ? 3 : 9), channels = random_channels();
  const int32_t width = area > 49 ? random_between(1, 140 / channels) : random_width();
  step->inputs[0] = packed_image(from, height, width, channels);
  step->outputs[0] = packed_image(to, height, width, channels);
}

void make_stencil(test_step *test) {
  static float weights[AL_MAX_WINDOW * AL_MAX_WINDOW];
  const bool box = one_in(3), real = !box && one_in(3), large = box && one_in(4);
  const int32_t height = large ? 17 : random_side(), width = large ? 19 : random_side();
  const int32_t area = height * width, limit = one_in(2) ? 4 : INT16_MAX / (1 + area / 256);
  for (int32_t k = 0; k < area; k++) {
    weights[k] = box         ? 1
                 : one_in(3) ? 0
                 : real      ? random_real(-1, 1) / (float)area
                             : (float)random_between(-limit, limit);
  }
  const al_dtype from = real ? AL_FLOAT32 : AL_UINT8;
  set_window_images(&test->step, from, !real && !box && one_in(2) ? AL_INT16 : from, area);
  const int32_t divisor = box ? area : real ? 1 : one_in(9) ? 7 : 1 << random_between(0, 18);
  test->step.stencil = (al_stencil){height, width, weights, divisor, random_border(from)};
}

void make_rank(test_step *test) {
  static uint8_t mask[AL_MAX_WINDOW * AL_MAX_WINDOW];
  const bool full = !one_in(3), large = full && one_in(8);
  const al_dtype dtype = large ? AL_UINT8 : pixel_type();
  const int32_t height = large       ? 17
                         : one_in(3) ? 3
                                     : random_side(),
                width = one_in(3) ? random_side() : height;
  for (int32_t k = 0; k < height * width; k++) mask[k] = full || one_in(2);
  mask[random_between(0, height * width - 1)] = 200;
  al_rank *rank = &test->step.rank;
  *rank = (al_rank){height, width, mask, 0, random_border(dtype)};
  const int32_t last = al_mask_count(rank) - 1;
  const int32_t indices[] = {0, last, last / 2, last / 2, random_between(0, last)};
  rank->index = indices[random_between(0, 4)];
  set_window_images(&test->step, dtype, dtype, height * width);
  if (dtype == AL_UINT8 && full && height * width <= 25 && one_in(2))
    set_walked_images(&test->step, dtype);
}

void make_warp(test_step *test) {
  al_step *step = &test->step;
  al_warp *warp = &step->warp;
  warp->bilinear = !one_in(4);
  const al_dtype dtype = warp->bilinear || one_in(2) ? pixel_type() : any_type();
  const int32_t channels = random_channels(), height = random_between(1, 24),
                width = random_width();
  const int32_t rows = random_between(1, 5), columns = random_width();
  step->inputs[0] = packed_image(dtype, height, width, channels);
  step->outputs[0] = packed_image(dtype, rows, columns, channels);
  warp->border = random_border(dtype);
  if (one_in(4)) {
    step->input_count = 3;
    step->inputs[1] = step->inputs[2] = packed_image(AL_FLOAT32, rows, columns, 1);
    return;
  }
  // A row runs between two points in or near the image, so that it often stays inside.
  const bool ties = one_in(4);
  for (int axis = 0; axis < 2; axis++) {
    const float side = (float)(axis ? height : width), stray = one_in(8) ? 1e6f : one_in(2) ? 4 : 0;
    const float start = random_real(-stray, side + stray), end = random_real(-stray, side + stray);
    const float factors[] = {(end - start) / (float)columns, random_real(-1, 1), start};
    for (int i = 0; i < 3; i++)
      warp->matrix[axis][i] = ties ? rintf(2 * factors[i]) / 2 : factors[i];
  }
  warp->matrix[2][0] = one_in(3) ? (float)random_between(-8, 8) / 512 : 0;
  warp->matrix[2][1] = one_in(6) ? -0.5f : 0;
  warp->matrix[2][2] = 1;
}

static al_operand packed_yuv(al_yuv_packing packing, int32_t height, int32_t width) {
  static const int32_t channels[] = {1, 3, 3, 4};
  if (al_is_420(packing)) return packed_image(AL_UINT8, height / 2 * 3, width, 1);
  return packed_image(AL_UINT8, height, width,
                      packing == AL_YUV_PIXELS ? channels[random_between(0, 3)] : 2);
}

void make_yuv(test_step *test) {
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

void make_picking_mix(al_step *step) {
  const al_operand like = step->inputs[0];
  const bool triples = one_in(3);
  const int32_t channels = triples ? 3 : random_between(1, AL_MAX_MIX_CHANNELS),
                outputs = triples ? 3 : random_between(1, AL_MAX_MIX_CHANNELS);
  step->input_count = 0;
  for (int32_t left = channels, taken; left; left -= taken) {
    taken = one_in(2) ? left : random_between(1, left);
    step->inputs[step->input_count++] =
        packed_image(like.dtype, al_height(&like), al_width(&like), taken);
  }
  step->outputs[0] = packed_image(like.dtype, al_height(&like), al_width(&like), outputs);
  step->mix = (al_mix){0};
  for (int32_t o = 0; o < outputs; o++) {
    const bool constant = one_in(triples ? 12 : 4);
    if (constant || one_in(20)) step->mix.offsets[o] = (float)random_between(-9, 270);
    if (!constant) step->mix.weights[o][random_between(0, channels - 1)] = 1;
    if (one_in(20)) step->mix.weights[o][0] = 1;
  }
}

// One opcode on two uint8 inputs, or its absolute value.
void make_byte_program(al_step *step) {
  static const al_opcode opcodes[] = {AL_OP_SUBTRACT, AL_OP_SUBTRACT, AL_OP_MINIMUM, AL_OP_MAXIMUM,
                                      AL_OP_ADD,      AL_OP_AND,      AL_OP_OR,      AL_OP_XOR};
  const al_opcode opcode = opcodes[random_between(0, 7)];
  const bool swapped = one_in(8);
  step->input_count = 2;
  step->inputs[0] = step->inputs[1] = step->outputs[0] =
      packed_image(AL_UINT8, 2, random_width(), random_channels());
  step->elementwise = (al_elementwise){
      .instruction_count = one_in(opcode == AL_OP_SUBTRACT ? 2 : 8) ? 2 : 1,
      .instructions = {{opcode, swapped, !swapped, 0}, {AL_OP_ABS, one_in(8) ? 0 : 2, 0, 0}},
      .is_integer = opcode >= AL_OP_AND || one_in(3)};
}

void make_hsv(test_step *test) {
  const int32_t height = random_between(1, 5), width = random_width();
  test->step.inputs[0] = packed_image(AL_UINT8, height, width, random_between(3, 4));
  test->step.outputs[0] = packed_image(AL_UINT8, height, width, 3);
  test->step.hsv.blue_first = one_in(2);
}

// Wide windows over uint8 pixels.
void make_pixel_reduce(test_step *test) {
  al_reduce *reduce = &test->step.reduce;
  const bool sums = one_in(2);
  const int32_t height = random_between(1, 5), width = random_width(),
                channels = sums || one_in(8) ? random_between(1, 5) : 1;
  reduce->reduction =
      sums ? AL_REDUCE_SUM : (al_reduction)random_between(AL_REDUCE_MAX, AL_REDUCE_ARGMIN);
  reduce->squares = sums && one_in(2);
  reduce->height = reduce->vertical_stride = random_between(1, height);
  reduce->width = reduce->horizontal_stride = one_in(2) ? width : random_between(1, width);
  const bool counts = sums || reduce->reduction >= AL_REDUCE_ARGMAX;
  test->step.inputs[0] = packed_image(AL_UINT8, height, width, channels);
  test->step.outputs[0] =
      packed_image(!counts     ? AL_UINT8
                   : one_in(2) ? AL_INT32
                               : AL_INT64,
                   (height - 1) / reduce->height + 1, (width - 1) / reduce->width + 1, channels);
}
