// The float convolutions' words in float16, which Armv8.2 computes on: eight lanes in a vector.
// Each means what its f32 namesake does, and rounds its result to float16.
#pragma once

typedef float16x8_t vreal;

AL_INLINE vreal real_load(const uint16_t *p) { return vreinterpretq_f16_u16(vld1q_u16(p)); }
AL_INLINE vreal real_load_again(const uint16_t *p) {
  return vreinterpretq_f16_s32(sum_load_again(p));
}
AL_INLINE vreal real_load_first(const uint16_t *p, ptrdiff_t count) {
  uint16x8_t lanes = vdupq_n_u16(0);
  UNROLLED for (int i = 0; i < REAL_LANES - 1; i++) {
    if (i < count) lanes[i] = p[i];
  }
  return vreinterpretq_f16_u16(lanes);
}
AL_INLINE void real_store(uint16_t *p, vreal v) { vst1q_u16(p, vreinterpretq_u16_f16(v)); }
AL_INLINE vreal real_splat(float value) { return vdupq_n_f16((float16_t)value); }
AL_INLINE vreal real_add(vreal a, vreal b) { return vaddq_f16(a, b); }
AL_INLINE vreal real_subtract(vreal a, vreal b) { return vsubq_f16(a, b); }
AL_INLINE vreal real_multiply_add(vreal sum, vreal a, vreal b) { return vfmaq_f16(sum, a, b); }
AL_INLINE vreal real_limit(vreal v, vreal low, vreal high) {
  return vminq_f16(vmaxq_f16(v, low), high);
}
AL_INLINE vreal real_raise(vreal v, vreal low) { return vmaxq_f16(v, low); }
AL_INLINE vreal real_in_register(vreal v) { return v; }

// Applies a function of float32 to both halves.
#define REAL_BY_F32(function, v)                                           \
  vcvt_high_f16_f32(vcvt_f16_f32(function(vcvt_f32_f16(vget_low_f16(v)))), \
                    function(vcvt_high_f32_f16(v)))

#define f16_multiply_add_lane(...) MULTIPLY_ADD_LANE(vfmaq_laneq_f16, "8h", "h", "x", __VA_ARGS__)

AL_INLINE void real_accumulate(vreal sums[][MAX_TILE_VECTORS], int pixels, int vectors,
                               const uint8_t *const *sources, ptrdiff_t offset, ptrdiff_t steps,
                               const uint16_t *weights, bool halved) {
  (void)halved;
  vreal values[MAX_TILE_PIXELS];
  for (; steps >= 4; steps -= 4, offset += 8) {
    UNROLLED for (int p = 0; p < pixels; p++) {
      values[p] = vreinterpretq_f16_f32(in_first_lanes(sources[p] + offset, 8));
    }
    FOUR_STEPS(f16_multiply_add_lane, real_load)
  }
  for (; steps > 0; steps--, offset += 2) {
    UNROLLED for (int p = 0; p < pixels; p++) {
      values[p] = vreinterpretq_f16_f32(in_first_lanes(sources[p] + offset, 2));
    }
    ONE_STEP(f16_multiply_add_lane, real_load)
  }
}
