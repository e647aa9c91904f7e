// The image kernels' words for NEON. portable.h explains each.
#pragma once

AL_INLINE vu8 u8_lower(vu8 a, vu8 b) { return vminq_u8(a, b); }
AL_INLINE vu8 u8_higher(vu8 a, vu8 b) { return vmaxq_u8(a, b); }
AL_INLINE vf32 f32_lower(vf32 a, vf32 b) { return vbslq_f32(vcltq_f32(a, b), a, b); }
AL_INLINE vf32 f32_higher(vf32 a, vf32 b) { return vbslq_f32(vcgtq_f32(a, b), a, b); }
AL_INLINE vu8 u8_count_at_least(vu8 count, vu8 v, vu8 bound) {
  return vsubq_u8(count, vcgeq_u8(v, bound));
}

AL_INLINE vu8 u8_where_greater_i16(vi16 low, vi16 high, vi16 bound, vu8 value) {
  return vandq_u8(vuzp1q_u8(vreinterpretq_u8_u16(vcgtq_s16(low, bound)),
                            vreinterpretq_u8_u16(vcgtq_s16(high, bound))),
                  value);
}

AL_INLINE vu8 u8_load_once(const uint8_t *p) { return u8_load(p); }
AL_INLINE vu8 u8_load_start(const uint8_t *p, ptrdiff_t back, const end_picks *end) {
  (void)back;
  return vqtbx1q_u8(vld1q_u8(end->constants), vld1q_u8(p), vld1q_u8(end->picks));
}
AL_INLINE vu8 u8_load_end(const uint8_t *p, ptrdiff_t ahead, const end_picks *end) {
  return u8_load_start(p, ahead, end);
}

AL_INLINE vsums sums_of_products(vu8 v, int8_t weight) {
  return add_byte_product(sums_splat(0), v, weight);
}

AL_INLINE void u8_load_planes(const uint8_t *p, int channels, vu8 *planes) {
  if (channels == 1) {
    planes[0] = vld1q_u8(p);
  } else if (channels == 2) {
    const uint8x16x2_t loaded = vld2q_u8(p);
    for (int c = 0; c < 2; c++) planes[c] = loaded.val[c];
  } else if (channels == 3) {
    const uint8x16x3_t loaded = vld3q_u8(p);
    for (int c = 0; c < 3; c++) planes[c] = loaded.val[c];
  } else {
    const uint8x16x4_t loaded = vld4q_u8(p);
    for (int c = 0; c < 4; c++) planes[c] = loaded.val[c];
  }
}

AL_INLINE void u8_store_planes(uint8_t *p, int channels, const vu8 *planes) {
  if (channels == 1) {
    vst1q_u8(p, planes[0]);
  } else if (channels == 2) {
    const uint8x16x2_t stored = {{planes[0], planes[1]}};
    vst2q_u8(p, stored);
  } else if (channels == 3) {
    const uint8x16x3_t stored = {{planes[0], planes[1], planes[2]}};
    vst3q_u8(p, stored);
  } else {
    const uint8x16x4_t stored = {{planes[0], planes[1], planes[2], planes[3]}};
    vst4q_u8(p, stored);
  }
}

AL_INLINE vu8 u8_weigh_pixels(const uint8_t *pixels, int channels, const int16_t weights[4]) {
  vu8 planes[4];
  u8_load_planes(pixels, channels, planes);
  vwide low = wide_splat(0), high = low;
  for (int c = 0; c < channels; c++) {
    low = add_product(low, widen(vget_low_u8(planes[c])), weights[c]);
    high = add_product(high, as_signed(vmovl_high_u8(planes[c])), weights[c]);
  }
  return u8_from_i16(vrshrn_high_n_s32(vrshrn_n_s32(low.low, WEIGH_BITS), low.high, WEIGH_BITS),
                     vrshrn_high_n_s32(vrshrn_n_s32(high.low, WEIGH_BITS), high.high, WEIGH_BITS));
}

AL_INLINE uint16x8_t centred_pairs(vu8 v) {
  return vreinterpretq_u16_u8(veorq_u8(v, vdupq_n_u8(128)));
}
AL_INLINE vi16 i16_centre_even(vu8 v) { return as_signed(vshlq_n_u16(centred_pairs(v), 8)); }
AL_INLINE vi16 i16_centre_odd(vu8 v) {
  return as_signed(vandq_u16(centred_pairs(v), vdupq_n_u16(0xff00)));
}
AL_INLINE vu8 u8_from_even_and_odd(vi16 even, vi16 odd) {
  const uint8x8_t none = vdup_n_u8(0);
  return vzip1q_u8(vcombine_u8(vqshrun_n_s16(even, 6), none),
                   vcombine_u8(vqshrun_n_s16(odd, 6), none));
}
AL_INLINE void u8_store_even_and_odd_triples(uint8_t *p, const vi16 even[3], const vi16 odd[3]) {
  vu8 planes[3];
  for (int c = 0; c < 3; c++) planes[c] = u8_from_even_and_odd(even[c], odd[c]);
  u8_store_planes(p, 3, planes);
}
AL_INLINE vi16 i16_subtract(vi16 a, vi16 b) {
  return as_signed(vsubq_u16(as_unsigned(a), as_unsigned(b)));
}
AL_INLINE vi16 i16_multiply_fraction(vi16 a, vi16 b) { return vqrdmulhq_s16(a, b); }
AL_INLINE vi16 i16_multiply_high_unsigned(vi16 a, vi16 b) {
  const uint32x4_t low = vmull_u16(vget_low_u16(as_unsigned(a)), vget_low_u16(as_unsigned(b)));
  const uint32x4_t high = vmull_high_u16(as_unsigned(a), as_unsigned(b));
  return vuzp2q_s16(vreinterpretq_s16_u32(low), vreinterpretq_s16_u32(high));
}

AL_INLINE vi16 i16_even(vu8 v) {
  return as_signed(vandq_u16(vreinterpretq_u16_u8(v), vdupq_n_u16(0xff)));
}
AL_INLINE vu8 u8_choose(vu8 mask, vu8 chosen, vu8 other) { return vbslq_u8(mask, chosen, other); }
AL_INLINE vu8 u8_reverse(vu8 v) {
  const vu8 halves = vrev64q_u8(v);
  return vextq_u8(halves, halves, 8);
}

AL_INLINE vf32 f32_equal(vf32 a, vf32 b) { return keep_where(vceqq_f32(a, b), f32_splat(1)); }
AL_INLINE vf32 f32_select(vf32 a, vf32 b, vf32 c) { return vbslq_f32(vceqzq_f32(a), c, b); }
AL_INLINE vf32 f32_minimum(vf32 a, vf32 b) { return vminq_f32(a, b); }
AL_INLINE vf32 f32_maximum(vf32 a, vf32 b) { return vmaxq_f32(a, b); }

AL_INLINE vi16 i16_round(vf32 low, vf32 high) {
  return vqmovn_high_s32(vqmovn_s32(vcvtnq_s32_f32(low)), vcvtnq_s32_f32(high));
}
AL_INLINE vu8 u8_round(const vf32 v[4]) {
  return u8_from_i16(i16_round(v[0], v[1]), i16_round(v[2], v[3]));
}

AL_INLINE void f32_store_rounded(int32_t *p, vf32 v) { vst1q_s32(p, vcvtnq_s32_f32(v)); }

// Lanes take one gray pixel each.
AL_INLINE vwide add_gray_pairs(vwide sum, const uint8_t *row, const int32_t *offsets,
                               const int32_t *weights) {
  uint16_t pairs[BLEND_PIXELS];
  for (int i = 0; i < BLEND_PIXELS; i++) memcpy(&pairs[i], row + offsets[i], 2);
  const uint16x8_t both = vld1q_u16(pairs);
  const vi16 first = vreinterpretq_s16_s32(vld1q_s32(weights)),
             last = vreinterpretq_s16_s32(vld1q_s32(weights + 4));
  const vi16 values[] = {as_signed(vandq_u16(both, vdupq_n_u16(0xff))),
                         as_signed(vshrq_n_u16(both, 8))};
  const vi16 factors[] = {vuzp1q_s16(first, last), vuzp2q_s16(first, last)};
  for (int side = 0; side < 2; side++) {
    sum.low = vmlal_s16(sum.low, vget_low_s16(values[side]), vget_low_s16(factors[side]));
    sum.high = vmlal_high_s16(sum.high, values[side], factors[side]);
  }
  return sum;
}

// Lanes take the channels of one pixel.
AL_INLINE int32x4_t add_colour_pair(int32x4_t sum, const uint8_t *pair, int32_t weights,
                                    int channels) {
  const vi16 both = widen(vld1_u8(pair)),
             right = channels == 3 ? vextq_s16(both, both, 3) : vextq_s16(both, both, 4);
  const int16x4_t factors = vreinterpret_s16_s32(vdup_n_s32(weights));
  return vmlal_lane_s16(vmlal_lane_s16(sum, vget_low_s16(both), factors, 0), vget_low_s16(right),
                        factors, 1);
}

AL_INLINE uint8x8_t narrow_blend(int32x4_t low, int32x4_t high) {
  return vqmovun_s16(vcombine_s16(vrshrn_n_s32(low, BLEND_BITS), vrshrn_n_s32(high, BLEND_BITS)));
}

AL_INLINE void blend_pixels(uint8_t *target, const uint8_t *top, const uint8_t *bottom,
                            const int32_t *offsets, const int32_t *upper, const int32_t *lower,
                            int channels) {
  if (channels == 1) {
    const vwide sum =
        add_gray_pairs(add_gray_pairs(wide_splat(0), top, offsets, upper), bottom, offsets, lower);
    vst1_u8(target, narrow_blend(sum.low, sum.high));
    return;
  }
  int32x4_t sums[BLEND_PIXELS];
  for (int i = 0; i < BLEND_PIXELS; i++) {
    sums[i] = add_colour_pair(vdupq_n_s32(0), top + offsets[i], upper[i], channels);
    sums[i] = add_colour_pair(sums[i], bottom + offsets[i], lower[i], channels);
  }
  const uint8x16x2_t quads = {
      {vcombine_u8(narrow_blend(sums[0], sums[1]), narrow_blend(sums[2], sums[3])),
       vcombine_u8(narrow_blend(sums[4], sums[5]), narrow_blend(sums[6], sums[7]))}};
  if (channels == 4) {
    vst1q_u8_x2(target, quads);
    return;
  }
  static const uint8_t triples[] = {0,  1,  2,  4,  5,  6,  8,  9,  10, 12, 13, 14,
                                    16, 17, 18, 20, 21, 22, 24, 25, 26, 28, 29, 30};
  vst1q_u8(target, vqtbl2q_u8(quads, vld1q_u8(triples)));
  vst1_u8(target + 16, vqtbl2_u8(quads, vld1_u8(triples + 16)));
}
