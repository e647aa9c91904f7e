// A mix that only moves uint8 channels about: RGB to BGR, adding alpha, splitting and joining.
//
// A vector of pixels is taken apart into one vector for each channel, and put together again in
// another order. The last vector of a row steps back to end with it.
#pragma once

#include "cpu/element.h"
#include "cpu/kernels/tiles.h"
#include "simd/pixels.h"

enum { CONSTANT_CHANNEL = -1, WEIGHED_CHANNEL = -2 };

// The input channel that an output channel copies, or one of the two above.
static int picked_channel(const al_step *step, int output) {
  const float offset = step->mix.offsets[output];
  int picked = CONSTANT_CHANNEL;
  for (int i = 0; i < al_mixed_channels(step); i++) {
    const float weight = step->mix.weights[output][i];
    if (weight == 0) continue;
    if (weight != 1 || offset != 0 || picked >= 0) return WEIGHED_CHANNEL;
    picked = i;
  }
  return al_can_hold(AL_UINT8, offset) ? picked : WEIGHED_CHANNEL;
}

static bool only_picks(const al_step *step) {
  for (int o = 0; o < al_channels(&step->outputs[0]); o++) {
    if (picked_channel(step, o) == WEIGHED_CHANNEL) return false;
  }
  return al_is_u8(step) && al_width(&step->outputs[0]) >= U8_LANES;
}

// Spells out each count, so that the vector layer sees a constant.
#define WITH_CHANNELS(channels, move, pixels, planes) \
  ((channels) == 1   ? move(pixels, 1, planes)        \
   : (channels) == 3 ? move(pixels, 3, planes)        \
   : (channels) == 4 ? move(pixels, 4, planes)        \
                     : move(pixels, 2, planes))

static void run_pick(const al_task *task) {
  const al_step *step = task->step;
  const int32_t inputs = step->input_count, outputs = al_channels(&step->outputs[0]);
  const ptrdiff_t width = al_width(&step->outputs[0]);
  vu8 planes[2 * AL_MAX_MIX_CHANNELS];  // the inputs' channels, then the constants
  int picks[AL_MAX_MIX_CHANNELS] = {0}, channels[AL_MAX_INPUTS];
  for (int i = 0; i < inputs; i++) channels[i] = al_channels(&step->inputs[i]);
  for (int o = 0; o < outputs; o++) {
    picks[o] = picked_channel(step, o);
    if (picks[o] != CONSTANT_CHANNEL) continue;
    picks[o] = AL_MAX_MIX_CHANNELS + o;
    planes[picks[o]] = u8_splat((uint8_t)step->mix.offsets[o]);
  }
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const uint8_t *sources[AL_MAX_INPUTS];
    uint8_t *target = al_row(&task->outputs[0], y);
    for (int i = 0; i < inputs; i++) sources[i] = al_row(&task->inputs[i], y);
    for (ptrdiff_t next = 0; next < width; next += U8_LANES) {
      const ptrdiff_t x = smaller(next, width - U8_LANES);
      for (int i = 0, first = 0; i < inputs; first += channels[i++])
        WITH_CHANNELS(channels[i], u8_load_planes, sources[i] + x * channels[i], planes + first);
      const vu8 picked[] = {planes[picks[0]], planes[picks[1]], planes[picks[2]], planes[picks[3]]};
      WITH_CHANNELS(outputs, u8_store_planes, target + x * outputs, picked);
    }
  }
}
