// Sums of products in plain C. It also defines the meaning of each word.
#pragma once

// The height of a tile of a matrix product, so that it fits the registers.
#define F32_TILE_PIXELS(vectors) 3
#define SUM_TILE_PIXELS(vectors) 2

// A sum for each lane of a vf32. They wrap round.
typedef struct {
  uint32_t lane[F32_LANES];
} vsum;
// TAP_DEPTH pixels or weights for each lane.
typedef struct {
  weight_element lane[F32_LANES][TAP_DEPTH];
} vtaps;

// Clamps, and leaves a NaN as it is.
AL_INLINE vf32 f32_limit(vf32 v, vf32 low, vf32 high) {
  RETURN_LANES(vf32, v.lane[i] < low.lane[i]    ? low.lane[i]
                     : v.lane[i] > high.lane[i] ? high.lane[i]
                                                : v.lane[i]);
}
AL_INLINE vf32 f32_raise(vf32 v, vf32 low) { return f32_limit(v, low, f32_splat(INFINITY)); }
// Reads only the first `count` lanes, which are not none and not all. The others are 0.
AL_INLINE vf32 f32_load_first(const float *p, ptrdiff_t count) {
  RETURN_LANES(vf32, i < count ? p[i] : 0);
}
// Keeps a compiler from loading the value again for each use.
AL_INLINE vf32 f32_in_register(vf32 v) { return v; }

AL_INLINE vsum sum_load(const int32_t *p) { RETURN_LANES(vsum, (uint32_t)p[i]); }
AL_INLINE vsum sum_add_scalar(vsum v, int32_t n) { RETURN_LANES(vsum, v.lane[i] + (uint32_t)n); }
AL_INLINE vsum sum_add_products(vsum sum, vtaps pixels, vtaps weights) {
  RETURN_LANES(vsum, sum.lane[i] + (uint32_t)(pixels.lane[i][0] * weights.lane[i][0] +
                                              pixels.lane[i][1] * weights.lane[i][1]));
}

AL_INLINE vf32 sum_to_f32(vsum v) { RETURN_LANES(vf32, (float)(int32_t)v.lane[i]); }

// Rounds half to even. A result past the range of int16 need only stay past it, and a value must be
// under 2^31. Where rounding saturates, there is no such limit, nor any on `small_reals_to_bytes`.
enum { ROUNDING_SATURATES = true };
AL_INLINE vsum sum_from_f32(vf32 v) {
  v = f32_limit(v, f32_splat(INT16_MIN), f32_splat(INT16_MAX));
  RETURN_LANES(vsum, (uint32_t)(int32_t)rintf(v.lane[i]));
}

// The lanes of four vectors in order, each as the byte clamp(sum + offset, 0, span) + low.
AL_INLINE vu8 sums_to_bytes(const vsum v[4], vi16 offset, vu8 span, vu8 low) {
  RETURN_LANES(vu8,
               (uint8_t)(saturate((int32_t)v[i / 4].lane[i % 4] + offset.lane[0], 0, span.lane[i]) +
                         low.lane[i]));
}

// Stores 1, 2 or 4 quarters of a vector, from a multiple of that count on.
AL_INLINE void u8_store_quarters(uint8_t *p, vu8 v, int first, int count) {
  memcpy(p, v.lane + 4 * first, 4 * (size_t)count);
}

AL_INLINE vtaps taps_load(const void *p) {
  vtaps taps;
  memcpy(&taps, p, sizeof taps);
  return taps;
}
AL_INLINE vtaps taps_splat(int32_t lane) { return taps_load((int32_t[]){lane, lane, lane, lane}); }

// Moves each lane's elements one place up. The first becomes the lane's byte, with `flip` toggled.
AL_INLINE vtaps taps_push(vtaps taps, const uint8_t *bytes, uint8_t flip) {
  FOR_LANES(taps) {
    taps.lane[i][1] = taps.lane[i][0];
    taps.lane[i][0] = bytes[i] ^ flip;
  }
  return taps;
}

// A set that multiplies four bytes a lane also defines this, for STACK_VECTORS
// vectors of channels: taps_stack(stack, rows, count, offset, flip) gives each lane its channel's
// byte from each of 3 or 4 rows, with `flip` toggled. The fourth element of three rows is anything.
