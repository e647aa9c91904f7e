// RGB to HSV, on a vector for each channel.
//
// Byte lanes find the value, the spread and the two channels whose difference places the hue in its
// third of the turn. Only the two divisions are in float32, which rounds them as exact ones would:
// a quotient that is no tie is at least 1 / 510 from one. The last vector of a row steps back.
#include "primitives/loops/contiguous_rows.h"
#include "primitives/loops/deinterleave.h"
#include "simd/statistics.h"

// A vector's bytes, from which floats are loaded.
typedef struct {
  uint8_t lane[U8_LANES];
} held_bytes;

AL_INLINE held_bytes hold(vu8 v) {
  held_bytes held;
  u8_store(held.lane, v);
  return held;
}

AL_INLINE vf32 quarter(const held_bytes *held, int index) {
  return f32_load_u8(held->lane + index * F32_LANES);
}

AL_INLINE void convert_vector(vu8 r, vu8 g, vu8 b, vu8 *hsv) {
  const vu8 all = u8_splat(UINT8_MAX), value = u8_higher(u8_higher(r, g), b),
            lowest = u8_lower(u8_lower(r, g), b);
  const vu8 not_red = u8_where_greater(value, r, all), not_green = u8_where_greater(value, g, all);
  const vu8 after = u8_choose(not_red, u8_choose(not_green, r, b), g),
            before = u8_choose(not_red, u8_choose(not_green, g, r), b);
  const vu8 spread = u8_subtract_saturate(value, lowest);
  const held_bytes afters = hold(after), befores = hold(before), spreads = hold(spread),
                   values = hold(value);
  vf32 hues[4], saturations[4];
  for (int i = 0; i < 4; i++) {
    const vf32 one = f32_splat(1), sixth = f32_splat(AL_HSV_SIXTH), width = quarter(&spreads, i);
    const vf32 lead = f32_subtract(quarter(&afters, i), quarter(&befores, i));
    // Counted from a sixth before the highest channel's own hue, so it is not negative.
    hues[i] = f32_add(f32_divide(f32_multiply(lead, sixth), f32_higher(width, one)), sixth);
    saturations[i] =
        f32_divide(f32_multiply(width, f32_splat(UINT8_MAX)), f32_higher(quarter(&values, i), one));
  }
  const vu8 start =
      u8_choose(not_red, u8_choose(not_green, u8_splat(3 * AL_HSV_SIXTH), u8_splat(AL_HSV_SIXTH)),
                u8_splat(5 * AL_HSV_SIXTH));
  const vu8 hue = u8_add_saturate(start, u8_round(hues));
  hsv[0] = u8_subtract_saturate(
      hue, u8_where_greater(hue, u8_splat(6 * AL_HSV_SIXTH - 1), u8_splat(6 * AL_HSV_SIXTH)));
  hsv[1] = u8_round(saturations);
  hsv[2] = value;
}

static void run(const al_task *task) {
  const al_operand *input = &task->step->inputs[0];
  const bool blue_first = task->step->hsv.blue_first, has_alpha = al_channels(input) == 4;
  FOR_EACH_RUN(task) {
    const ptrdiff_t pixels = (ptrdiff_t)rows * al_width(input);
    const uint8_t *source = al_row(&task->inputs[0], y);
    uint8_t *target = al_row(&task->outputs[0], y);
    for (ptrdiff_t next = 0; next < pixels; next += U8_LANES) {
      const ptrdiff_t x = smaller(next, pixels - U8_LANES);
      vu8 planes[MAX_PLANES], hsv[3];
      has_alpha ? u8_load_planes(source + 4 * x, 4, planes)
                : u8_load_planes(source + 3 * x, 3, planes);
      convert_vector(blue_first ? planes[2] : planes[0], planes[1],
                     blue_first ? planes[0] : planes[2], hsv);
      u8_store_planes(target + 3 * x, 3, hsv);
    }
  }
}

static bool fills_a_vector(const al_step *step) { return al_width(&step->inputs[0]) >= U8_LANES; }

const al_kernel AL_KERNELS(hsv)[] = {
    AL_KERNEL("hsv_u8", fills_a_vector, NULL, NULL, run),
    {0},
};
