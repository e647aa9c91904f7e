// Where the samples of a YUV step's operands lie.
#pragma once

#include "primitives/kernel.h"
#include "primitives/operands.h"

static inline bool al_is_420(al_yuv_packing packing) { return packing >= AL_YUV_NV12; }

static inline int32_t al_yuv_height(al_yuv_packing packing, const al_operand *image) {
  return al_is_420(packing) ? al_height(image) / 3 * 2 : al_height(image);
}

static inline int32_t al_yuv_channels(al_yuv_packing packing, const al_operand *image) {
  return packing == AL_YUV_PIXELS ? al_channels(image) : 3;
}

// The samples of one channel for one row of pixels. Each serves `across` by `down` pixels.
typedef struct {
  int32_t channel, y;
  int32_t row, first, stride;  // the operand's row, and bytes within it
  int32_t across, down;
} al_yuv_line;

static inline al_yuv_line al_line_of(al_yuv_packing packing, const al_operand *image,
                                     int32_t channel, int32_t y) {
  const int32_t height = al_yuv_height(packing, image);
  if (packing == AL_YUV_PIXELS)
    return (al_yuv_line){channel, y, y, channel, al_channels(image), 1, 1};
  if (!al_is_420(packing)) {
    const int32_t luma = packing == AL_YUV_UYVY;
    if (channel == 0) return (al_yuv_line){channel, y, y, luma, 2, 1, 1};
    return (al_yuv_line){channel, y, y, 2 * channel - 1 - luma, 4, 2, 1};
  }
  if (channel == 0) return (al_yuv_line){channel, y, y, 0, 1, 1, 1};
  if (packing == AL_YUV_I420) {
    const int32_t half = (channel - 1) * (height / 2) + y / 2;
    return (al_yuv_line){channel, y, height + half / 2, half % 2 * (al_width(image) / 2), 1, 2, 2};
  }
  const int32_t first = (channel == 2) == (packing == AL_YUV_NV12);
  return (al_yuv_line){channel, y, height + y / 2, first, 2, 2, 2};
}

// Lists the lines that make up a row of the output, and returns how many there are.
static inline int32_t al_lines_in_row(const al_step *step, int32_t row, al_yuv_line lines[4]) {
  const al_yuv_packing packing = step->yuv.output;
  const al_operand *image = &step->outputs[0];
  const int32_t height = al_yuv_height(packing, image);
  if (row < height) {
    const int32_t count = al_is_420(packing) ? 1 : al_yuv_channels(packing, image);
    for (int32_t c = 0; c < count; c++) lines[c] = al_line_of(packing, image, c, row);
    return count;
  }
  for (int32_t i = 0; i < 2; i++) {
    const int32_t y = 2 * (row - height), planar = 2 * y + 2 * i;
    lines[i] = packing == AL_YUV_I420
                   ? al_line_of(packing, image, 1 + planar / height, planar % height)
                   : al_line_of(packing, image, 1 + i, y);
  }
  return 2;
}
