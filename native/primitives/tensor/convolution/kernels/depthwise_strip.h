// What the windows of the 3x3 depthwise convolution in 8 bits are handed.
//
// Each window comes in two forms. The usual one is for int8 models as converters write them. The
// general one also takes uint8, any zero point of the weights, and sums that may overflow.
#pragma once

#include "primitives/tensor/convolution/kernels/channels.h"

enum { SIDE = 3, TAPS = SIDE * SIDE, GROUP_CHANNELS = 2 * LANES };
enum { USUAL_FLIP = PIXEL_LOWEST < 0 ? 0 : 0x80 };  // that of an int8 image

// One or two output rows of a strip. Columns count from the strip's first input in the image.
typedef struct {
  const uint8_t *sources[SIDE + 1];
  uint8_t *targets[2];
  ptrdiff_t channels, left, columns, width;  // `columns` are in the image, and `width` is of output
  vu8 flip, padding;                         // the padding is already flipped
  byte_rule rule;
} strip_job;

// A turn of a window gives two pixels' channels: one above the other, or else side by side.
AL_INLINE void store_turn(const strip_job *job, vu8 bytes, ptrdiff_t to, int rows,
                          bool has_second) {
  u8_store_quarters(job->targets[0] + to, bytes, 0, 2);
  if (rows == 2) {
    u8_store_quarters(job->targets[1] + to, bytes, 2, 2);
  } else if (has_second) {
    u8_store_quarters(job->targets[0] + to + job->channels, bytes, 2, 2);
  }
}
