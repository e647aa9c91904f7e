// AArch64's NEON intrinsics, for 32-bit Arm with NEON and VFPv4. The kernels are written once, for
// AArch64, and here get the same bits from two or three older instructions.
//
// ARMv7's NEON takes subnormal floats as zero, and cannot divide, take a root or round. So floats
// are added and multiplied lane by lane in the VFP unit, and compared as integers. Only the fused
// multiply-add stays in NEON: sums of products lose terms below 2^-126.
#pragma once

#include <arm_neon.h>

#if !defined(__ARM_FEATURE_FMA)
#error "on 32-bit Arm, the NEON kernels need -mfpu=neon-vfpv4"
#endif

#define V7 static inline __attribute__((always_inline, unused))

// The suffix, the element, a whole vector and half of one.
#define V7_INTEGERS(X)                     \
  X(u8, uint8_t, uint8x16_t, uint8x8_t)    \
  X(s8, int8_t, int8x16_t, int8x8_t)       \
  X(u16, uint16_t, uint16x8_t, uint16x4_t) \
  X(s16, int16_t, int16x8_t, int16x4_t)    \
  X(u32, uint32_t, uint32x4_t, uint32x2_t) \
  X(s32, int32_t, int32x4_t, int32x2_t)

// The suffixes of a type and of the one twice as wide, their vectors, and half a narrow one.
#define V7_WIDTHS(X)                              \
  X(u8, u16, uint8x16_t, uint16x8_t, uint8x8_t)   \
  X(s8, s16, int8x16_t, int16x8_t, int8x8_t)      \
  X(u16, u32, uint16x8_t, uint32x4_t, uint16x4_t) \
  X(s16, s32, int16x8_t, int32x4_t, int16x4_t)    \
  X(u32, u64, uint32x4_t, uint64x2_t, uint32x2_t) \
  X(s32, s64, int32x4_t, int64x2_t, int32x2_t)

// Permutations. ARMv7 makes both results at once.

#define V7_PERMUTE(name, s, Q, D)                                  \
  V7 Q name##1q_##s(Q a, Q b) { return name##q_##s(a, b).val[0]; } \
  V7 Q name##2q_##s(Q a, Q b) { return name##q_##s(a, b).val[1]; } \
  V7 D name##1_##s(D a, D b) { return name##_##s(a, b).val[0]; }   \
  V7 D name##2_##s(D a, D b) { return name##_##s(a, b).val[1]; }
#define V7_PERMUTES(s, T, Q, D) \
  V7_PERMUTE(vzip, s, Q, D) V7_PERMUTE(vuzp, s, Q, D) V7_PERMUTE(vtrn, s, Q, D)
V7_INTEGERS(V7_PERMUTES)
V7_PERMUTES(f32, float, float32x4_t, float32x2_t)

// Across the lanes, by halving.

#define V7_ACROSS(name, s, T, Q, D)                                                              \
  V7 Q vp##name##q_##s(Q a, Q b) {                                                               \
    return vcombine_##s(vp##name##_##s(vget_low_##s(a), vget_high_##s(a)),                       \
                        vp##name##_##s(vget_low_##s(b), vget_high_##s(b)));                      \
  }                                                                                              \
  V7 T v##name##vq_##s(Q v) {                                                                    \
    D half = vp##name##_##s(vget_low_##s(v), vget_high_##s(v));                                  \
    for (unsigned n = sizeof half / sizeof(T); n > 1; n /= 2) half = vp##name##_##s(half, half); \
    return vget_lane_##s(half, 0);                                                               \
  }
#define V7_FOLDS(s, T, Q, D) \
  V7_ACROSS(add, s, T, Q, D) V7_ACROSS(min, s, T, Q, D) V7_ACROSS(max, s, T, Q, D)
V7_INTEGERS(V7_FOLDS)

// Upper halves, which are registers of their own here.

#define V7_LONG(name, s, Q, W) \
  V7 W name##_high_##s(Q a, Q b) { return name##_##s(vget_high_##s(a), vget_high_##s(b)); }
#define V7_ACCUMULATE(name, s, Q, W)                            \
  V7 W name##_high_##s(W sum, Q a, Q b) {                       \
    return name##_##s(sum, vget_high_##s(a), vget_high_##s(b)); \
  }
#define V7_HIGH(s, w, Q, W, D)                                                 \
  V7_LONG(vaddl, s, Q, W)                                                      \
  V7_LONG(vsubl, s, Q, W)                                                      \
  V7_LONG(vmull, s, Q, W)                                                      \
  V7_ACCUMULATE(vmlal, s, Q, W)                                                \
  V7_ACCUMULATE(vmlsl, s, Q, W)                                                \
  V7 W vmovl_high_##s(Q v) { return vmovl_##s(vget_high_##s(v)); }             \
  V7 W vaddw_high_##s(W sum, Q v) { return vaddw_##s(sum, vget_high_##s(v)); } \
  V7 W vsubw_high_##s(W sum, Q v) { return vsubw_##s(sum, vget_high_##s(v)); } \
  V7 Q vmovn_high_##w(D low, W v) { return vcombine_##s(low, vmovn_##w(v)); }  \
  V7 Q vqmovn_high_##w(D low, W v) { return vcombine_##s(low, vqmovn_##w(v)); }
V7_WIDTHS(V7_HIGH)

#define vqmovun_high_s16(low, v) vcombine_u8(low, vqmovun_s16(v))
#define vmlal_high_n_s16(sum, v, n) vmlal_n_s16(sum, vget_high_s16(v), n)
#define vrshrn_high_n_u16(low, v, n) vcombine_u8(low, vrshrn_n_u16(v, n))
#define vrshrn_high_n_s32(low, v, n) vcombine_s16(low, vrshrn_n_s32(v, n))

// One lane of a whole vector.

#define V7_HALF_WITH(s, v, lane, lanes) ((lane) < (lanes) ? vget_low_##s(v) : vget_high_##s(v))
#define vdupq_laneq_u32(v, lane) vdupq_lane_u32(V7_HALF_WITH(u32, v, lane, 2), (lane) % 2)
#define vdupq_laneq_f32(v, lane) vdupq_lane_f32(V7_HALF_WITH(f32, v, lane, 2), (lane) % 2)
#define vmull_laneq_s16(a, v, lane) vmull_lane_s16(a, V7_HALF_WITH(s16, v, lane, 4), (lane) % 4)
#define vmlal_laneq_s16(sum, a, v, lane) \
  vmlal_lane_s16(sum, a, V7_HALF_WITH(s16, v, lane, 4), (lane) % 4)
#define vmlal_high_laneq_s16(sum, a, v, lane) vmlal_laneq_s16(sum, vget_high_s16(a), v, lane)
#define vfmaq_laneq_f32(sum, a, v, lane) vfmaq_f32(sum, a, vdupq_laneq_f32(v, lane))

// Tables. One instruction looks up 8 bytes among at most 32.

V7 uint8x8x2_t v7_table_16(uint8x16_t v) {
  return (uint8x8x2_t){{vget_low_u8(v), vget_high_u8(v)}};
}
V7 uint8x8x4_t v7_table_32(uint8x16_t a, uint8x16_t b) {
  return (uint8x8x4_t){{vget_low_u8(a), vget_high_u8(a), vget_low_u8(b), vget_high_u8(b)}};
}
V7 uint8x8_t vqtbl1_u8(uint8x16_t table, uint8x8_t picks) {
  return vtbl2_u8(v7_table_16(table), picks);
}
V7 uint8x8_t vqtbl2_u8(uint8x16x2_t table, uint8x8_t picks) {
  return vtbl4_u8(v7_table_32(table.val[0], table.val[1]), picks);
}
V7 uint8x8_t vqtbl3_u8(uint8x16x3_t table, uint8x8_t picks) {
  return vtbx2_u8(vtbl4_u8(v7_table_32(table.val[0], table.val[1]), picks),
                  v7_table_16(table.val[2]), vsub_u8(picks, vdup_n_u8(32)));
}
V7 uint8x8_t vqtbl4_u8(uint8x16x4_t table, uint8x8_t picks) {
  return vtbx4_u8(vtbl4_u8(v7_table_32(table.val[0], table.val[1]), picks),
                  v7_table_32(table.val[2], table.val[3]), vsub_u8(picks, vdup_n_u8(32)));
}
#define V7_TABLE(n, Table)                                                                     \
  V7 uint8x16_t vqtbl##n##q_u8(Table table, uint8x16_t picks) {                                \
    return vcombine_u8(vqtbl##n##_u8(table, vget_low_u8(picks)),                               \
                       vqtbl##n##_u8(table, vget_high_u8(picks)));                             \
  }                                                                                            \
  V7 uint8x16_t vqtbx##n##q_u8(uint8x16_t other, Table table, uint8x16_t picks) {              \
    return vbslq_u8(vcltq_u8(picks, vdupq_n_u8(16 * n)), vqtbl##n##q_u8(table, picks), other); \
  }
V7_TABLE(1, uint8x16_t)
V7_TABLE(2, uint8x16x2_t)
V7_TABLE(3, uint8x16x3_t)
V7_TABLE(4, uint8x16x4_t)

// Several vectors at once, which only newer compilers have here.

V7 uint8x16x4_t v7_load_64(const uint8_t *p) {
  return (uint8x16x4_t){{vld1q_u8(p), vld1q_u8(p + 16), vld1q_u8(p + 32), vld1q_u8(p + 48)}};
}
V7 void v7_store_32(uint8_t *p, uint8x16x2_t v) {
  vst1q_u8(p, v.val[0]), vst1q_u8(p + 16, v.val[1]);
}
#undef vld1q_u8_x4
#undef vst1q_u8_x2
#define vld1q_u8_x4 v7_load_64
#define vst1q_u8_x2 v7_store_32

// Floats

// Hides a lane from the compiler, which could otherwise put the lanes' arithmetic back into NEON.
V7 float v7_scalar(float x) {
  __asm__("" : "+t"(x));
  return x;
}
#define V7_LANES(name, expression)                                          \
  V7 float name##_lane(float x, float y) {                                  \
    x = v7_scalar(x), y = v7_scalar(y);                                     \
    return v7_scalar(expression);                                           \
  }                                                                         \
  V7 float32x4_t name(float32x4_t a, float32x4_t b) {                       \
    return (float32x4_t){name##_lane(a[0], b[0]), name##_lane(a[1], b[1]),  \
                         name##_lane(a[2], b[2]), name##_lane(a[3], b[3])}; \
  }
V7_LANES(v7_add, x + y)
V7_LANES(v7_subtract, x - y)
V7_LANES(v7_multiply, x *y)
V7_LANES(vdivq_f32, x / y)
V7_LANES(v7_root, __builtin_sqrtf(x))

// Integers in the floats' order, in which -0 comes just before 0.
V7 int32x4_t v7_rank(float32x4_t v) {
  const int32x4_t bits = vreinterpretq_s32_f32(v);
  const uint32x4_t negative = vreinterpretq_u32_s32(vshrq_n_s32(bits, 31));
  return veorq_s32(bits, vreinterpretq_s32_u32(vshrq_n_u32(negative, 1)));
}
V7 uint32x4_t vceqzq_f32(float32x4_t v) {
  return vceqq_u32(vreinterpretq_u32_f32(vabsq_f32(v)), vdupq_n_u32(0));
}
V7 uint32x4_t v7_both_zero(float32x4_t a, float32x4_t b) {
  return vceqzq_f32(
      vreinterpretq_f32_u32(vorrq_u32(vreinterpretq_u32_f32(a), vreinterpretq_u32_f32(b))));
}
// NEON's own comparison is wrong only where it finds two floats equal, so it rules out NaN.
V7 uint32x4_t v7_equal(float32x4_t a, float32x4_t b) {
  const uint32x4_t same = vceqq_u32(vreinterpretq_u32_f32(a), vreinterpretq_u32_f32(b));
  return vorrq_u32(vandq_u32(vceqq_f32(a, b), same), v7_both_zero(a, b));
}
V7 uint32x4_t v7_greater(float32x4_t a, float32x4_t b) {
  const uint32x4_t later = vcgtq_s32(v7_rank(a), v7_rank(b));
  return vbicq_u32(vandq_u32(vcgeq_f32(a, b), later), v7_both_zero(a, b));
}
// Its minimum and maximum are wrong only where they are zero.
V7 float32x4_t v7_mend(float32x4_t found, float32x4_t a, float32x4_t b, uint32x4_t is_a) {
  return vbslq_f32(vceqq_f32(found, vdupq_n_f32(0)), vbslq_f32(is_a, a, b), found);
}
V7 float32x4_t v7_minimum(float32x4_t a, float32x4_t b) {
  return v7_mend(vminq_f32(a, b), a, b, vcltq_s32(v7_rank(a), v7_rank(b)));
}
V7 float32x4_t v7_maximum(float32x4_t a, float32x4_t b) {
  return v7_mend(vmaxq_f32(a, b), a, b, vcgtq_s32(v7_rank(a), v7_rank(b)));
}

// A sum of at least 2^23 has no bits for a fraction, so the addition rounds, to even.
V7 float32x4_t v7_round(float32x4_t v) {
  const float32x4_t size = vabsq_f32(v), whole = vdupq_n_f32(0x1p23f);
  const uint32x4_t all_but_sign = vshrq_n_u32(vcltq_f32(size, whole), 1);
  return vbslq_f32(all_but_sign, vsubq_f32(vaddq_f32(size, whole), whole), v);
}

V7 float32x4_t v7_flushing_minimum(float32x4_t a, float32x4_t b) { return vminq_f32(a, b); }
V7 float32x4_t v7_flushing_maximum(float32x4_t a, float32x4_t b) { return vmaxq_f32(a, b); }

#define vaddq_f32 v7_add
#define vsubq_f32 v7_subtract
#define vmulq_f32 v7_multiply
#define vmulq_n_f32(v, n) v7_multiply(v, vdupq_n_f32(n))
#define vsqrtq_f32(v) v7_root(v, v)
#define vceqq_f32 v7_equal
#define vcgtq_f32 v7_greater
#define vcltq_f32(a, b) v7_greater(b, a)
#define vminq_f32 v7_minimum
#define vmaxq_f32 v7_maximum
#define vmaxnmq_f32(a, number) vbslq_f32(v7_greater(a, number), a, number)
#define vrndnq_f32 v7_round
#define vcvtnq_s32_f32(v) vcvtq_s32_f32(v7_round(v))
