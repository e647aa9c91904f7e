// A mix that only moves uint8 channels about: RGB to BGR, adding alpha, splitting and joining.
//
// A vector of pixels is taken apart into one vector for each channel, and put together again in
// another order. The last vector of a row steps back to end with it.
#pragma once

#include "primitives/element.h"
#include "primitives/image/mix/channels.h"
#include "primitives/loops/contiguous_rows.h"
#include "primitives/loops/deinterleave.h"
#include "primitives/loops/prefetch.h"
#include "simd/triples.h"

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

AL_INLINE void swap_vector(const uint8_t *source, uint8_t *target) {
  prefetch_ahead(source, PREFETCH_DISTANCE, 3 * U8_LANES);
  u8_swap_triples(source, target);
}

static void swap_first_and_last(const al_task *task) {
  FOR_EACH_RUN(task) {
    const ptrdiff_t pixels = (ptrdiff_t)rows * al_width(&task->step->outputs[0]);
    const uint8_t *source = al_row(&task->inputs[0], y);
    uint8_t *target = al_row(&task->outputs[0], y);
    FOR_EACH_ALIGNED_TILE(pixels, U8_LANES, pixel_skew(target, 3), (void)count;
                          swap_vector(source + 3 * x, target + 3 * x));
  }
}

// `inputs`, `each` and `outputs` repeat the step's counts, or `each` is 0 if those of its inputs
// differ.
AL_INLINE void pick_runs(const al_task *task, int inputs, int each, int outputs) {
  const al_step *step = task->step;
  vu8 all[2 * AL_MAX_MIX_CHANNELS];  // the inputs' channels, then the constants
  int picks[AL_MAX_MIX_CHANNELS] = {0}, channels[AL_MAX_INPUTS];
  for (int i = 0; i < inputs; i++) channels[i] = each ? each : al_channels(&step->inputs[i]);
  for (int o = 0; o < outputs; o++) {
    picks[o] = picked_channel(step, o);
    if (picks[o] != CONSTANT_CHANNEL) continue;
    picks[o] = AL_MAX_MIX_CHANNELS + o;
    all[picks[o]] = u8_splat((uint8_t)step->mix.offsets[o]);
  }
  FOR_EACH_RUN(task) {
    const ptrdiff_t pixels = (ptrdiff_t)rows * al_width(&step->outputs[0]);
    const uint8_t *sources[AL_MAX_INPUTS];
    uint8_t *target = al_row(&task->outputs[0], y);
    for (int i = 0; i < inputs; i++) sources[i] = al_row(&task->inputs[i], y);
    for (ptrdiff_t next = 0, back = pixel_skew(target, outputs); next < pixels;
         next += U8_LANES - back, back = 0) {
      const ptrdiff_t x = smaller(next, pixels - U8_LANES);
      for (int i = 0, first = 0; i < inputs; first += channels[i++])
        WITH_PLANES(channels[i], u8_load_planes(sources[i] + x * planes, planes, all + first));
      const vu8 picked[] = {all[picks[0]], all[picks[1]], all[picks[2]], all[picks[3]]};
      WITH_PLANES(outputs, u8_store_planes(target + x * planes, planes, picked));
    }
  }
}

// The usual counts get loops of their own.
static void run_pick(const al_task *task) {
  const al_step *step = task->step;
  const int32_t inputs = step->input_count, outputs = al_channels(&step->outputs[0]);
  const bool from_three = al_mixed_channels(step) == 3;
  if (from_three && inputs == 1 && outputs == 3) {
    const bool swaps = picked_channel(step, 0) == 2 && picked_channel(step, 1) == 1 &&
                       picked_channel(step, 2) == 0;
    swaps ? swap_first_and_last(task) : pick_runs(task, 1, 3, 3);
  } else if (from_three && inputs == 1 && outputs == 1) {
    pick_runs(task, 1, 3, 1);
  } else if (from_three && inputs == 3 && outputs == 3) {
    pick_runs(task, 3, 1, 3);
  } else {
    pick_runs(task, inputs, 0, outputs);
  }
}
