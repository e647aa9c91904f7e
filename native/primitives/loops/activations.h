// Functions of one element, which are steps of their own and can also end a convolution.
#pragma once

#include "primitives/loops/tiles.h"
#include "simd/dot_product.h"

AL_INLINE vf32 hard_swish(vf32 value) {
  const vf32 ramp = f32_add(f32_multiply(value, f32_splat(1.0f / 6)), f32_splat(0.5f));
  return f32_multiply(f32_limit(ramp, f32_splat(0), f32_splat(1)), value);
}

AL_INLINE void look_up_tile(const byte_table *table, const uint8_t *source, uint8_t *target,
                            ptrdiff_t count) {
  tile_stage stage;
  const vu8 entries = u8_lookup(table, u8_load(readable(source, count, U8_LANES, 1, &stage)));
  store_u8_tile(target, count, &entries, 1);
}

// `target` may be `source`.
AL_INLINE void look_up_bytes(const byte_table *table, const uint8_t *source, uint8_t *target,
                             ptrdiff_t length) {
  FOR_EACH_TILE(length, U8_LANES, look_up_tile(table, source + x, target + x, count));
}
