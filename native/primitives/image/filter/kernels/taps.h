// A filter's taps, as its kernels want them.
#pragma once

#include "primitives/loops/tiles.h"

// Room for three more taps from splitting heavy ones, and for one to make their number even.
enum { TAP_ROOM = AL_MAX_TAPS + 4 };

// The taps of one axis that are not 0.
typedef struct {
  int32_t count;
  int32_t offsets[TAP_ROOM];  // pixels from the centre
  float weights[TAP_ROOM];
  float positive, negative;  // the sums of the taps of each sign
} axis_taps;

static axis_taps without_zeros(const al_taps *taps) {
  axis_taps kept = {0};
  for (int32_t k = 0; k < taps->count; k++) {
    const float weight = taps->weights[k];
    if (weight == 0) continue;
    kept.offsets[kept.count] = k - taps->count / 2;
    kept.weights[kept.count++] = weight;
    *(weight > 0 ? &kept.positive : &kept.negative) += weight;
  }
  return kept;
}

static bool fits_16_bits(const axis_taps *v, const axis_taps *h, int32_t shift) {
  const float highest = 255 * (v->positive * h->positive + v->negative * h->negative);
  const float lowest = 255 * (v->positive * h->negative + v->negative * h->positive);
  if (shift == 0) return lowest >= INT16_MIN && highest <= INT16_MAX;
  return shift < 16 && lowest == 0 && highest + (float)(1 << shift >> 1) <= UINT16_MAX;
}
