// Sums of products for NEON. The baseline widens to int16 and adds one product to a lane at a time
// (SMLAL). The dot product adds four of int8 (SDOT), and i8mm multiplies 2x8 by 8x2 (SMMLA).
#pragma once

// Of 32 registers, each pixel takes one beside its sums.
#define F32_TILE_PIXELS(vectors) ((vectors) == 4 ? 4 : (vectors) == 3 ? 6 : 8)
#if defined(AL_SET_neoni8mm)
#define SUM_TILE_PIXELS(vectors) ((vectors) == 4 ? 6 : 8)  // or each pair of pixels
#else
#define SUM_TILE_PIXELS(vectors) F32_TILE_PIXELS(vectors)
#endif

typedef int32x4_t vsum;

AL_INLINE vf32 f32_limit(vf32 v, vf32 low, vf32 high) { return vminq_f32(vmaxq_f32(v, low), high); }
AL_INLINE vf32 f32_raise(vf32 v, vf32 low) { return vmaxq_f32(v, low); }
AL_INLINE vf32 f32_load_first(const float *p, ptrdiff_t count) {
  return (vf32){p[0], count > 1 ? p[1] : 0, count > 2 ? p[2] : 0, 0};
}
AL_INLINE vf32 f32_in_register(vf32 v) { return v; }

AL_INLINE vsum sum_load(const int32_t *p) { return vld1q_s32(p); }
AL_INLINE vsum sum_add_scalar(vsum v, int32_t n) {
  return vreinterpretq_s32_u32(vaddq_u32(vreinterpretq_u32_s32(v), vdupq_n_u32((uint32_t)n)));
}

enum { ROUNDING_SATURATES = true };
AL_INLINE vf32 sum_to_f32(vsum v) { return vcvtq_f32_s32(v); }
AL_INLINE vsum sum_from_f32(vf32 v) { return vcvtnq_s32_f32(v); }

AL_INLINE vu8 sums_to_bytes(const vsum v[4], vi16 offset, vu8 span, vu8 low) {
  const vu8 bytes = u8_from_i16(vqaddq_s16(vqmovn_high_s32(vqmovn_s32(v[0]), v[1]), offset),
                                vqaddq_s16(vqmovn_high_s32(vqmovn_s32(v[2]), v[3]), offset));
  return vaddq_u8(vminq_u8(bytes, span), low);
}

AL_INLINE void u8_store_quarters(uint8_t *p, vu8 v, int first, int count) {
  if (count == 4) {
    u8_store(p, v);
  } else if (count == 2) {
    const uint64_t half = vreinterpretq_u64_u8(v)[first / 2];
    memcpy(p, &half, sizeof half);
  } else {
    const uint32_t quarter = vreinterpretq_u32_u8(v)[first];
    memcpy(p, &quarter, sizeof quarter);
  }
}

AL_INLINE uint32_t load_lane(const void *p) {
  uint32_t lane;
  memcpy(&lane, p, sizeof lane);
  return lane;
}
AL_INLINE uint16x4_t widen_four(const uint8_t *bytes, uint8_t flip) {
  return vget_low_u16(vmovl_u8(vcreate_u8(load_lane(bytes) ^ flip * 0x01010101u)));
}

// The inner loops of a matrix product. A load takes four steps of a pixel, and each step multiplies
// by one lane of it, which the instruction must name outright.
// Each vector of weights is loaded one turn early, so that a core that runs in order need not wait.
#define STEP(multiply_add, load, lane, is_last)              \
  UNROLLED for (int v = 0; v < vectors; v++) {               \
    const __typeof__(next) w = next;                         \
    weights += sizeof w / sizeof *weights;                   \
    if (!(is_last) || v + 1 < vectors) next = load(weights); \
    UNROLLED for (int p = 0; p < pixels; p++) sums[p][v] =   \
        multiply_add(sums[p][v], w, values[p], lane);        \
  }
#define ONE_STEP(multiply_add, load)              \
  __typeof__(load(weights)) next = load(weights); \
  STEP(multiply_add, load, 0, true)
#define FOUR_STEPS(multiply_add, load)            \
  __typeof__(load(weights)) next = load(weights); \
  STEP(multiply_add, load, 0, false)              \
  STEP(multiply_add, load, 1, false)              \
  STEP(multiply_add, load, 2, false)              \
  STEP(multiply_add, load, 3, true)

AL_INLINE void f32_accumulate(vf32 sums[][MAX_TILE_VECTORS], int pixels, int vectors,
                              const uint8_t *const *sources, ptrdiff_t offset, ptrdiff_t steps,
                              const float *weights, bool halved) {
  (void)halved;
  vf32 values[MAX_TILE_PIXELS];
  for (; steps >= 4; steps -= 4, offset += 16) {
    UNROLLED for (int p = 0; p < pixels; p++) values[p] =
        vld1q_f32((const float *)(sources[p] + offset));
    FOUR_STEPS(vfmaq_laneq_f32, vld1q_f32)
  }
  for (; steps > 0; steps--, offset += 4) {
    UNROLLED for (int p = 0; p < pixels; p++) values[p] =
        vld1q_dup_f32((const float *)(sources[p] + offset));
    ONE_STEP(vfmaq_laneq_f32, vld1q_f32)
  }
}

#if !defined(AL_SET_neondot)

typedef int16x4_t vtaps;

AL_INLINE vtaps taps_load(const void *p) { return vld1_s16(p); }
AL_INLINE vsum sum_add_products(vsum sum, vtaps pixels, vtaps weights) {
  return vmlal_s16(sum, pixels, weights);
}
AL_INLINE vtaps taps_push(vtaps taps, const uint8_t *bytes, uint8_t flip) {
  (void)taps;
  return vreinterpret_s16_u16(widen_four(bytes, flip));
}

AL_INLINE void sum_accumulate(vsum sums[][MAX_TILE_VECTORS], int pixels, int vectors,
                              const uint8_t *const *sources, ptrdiff_t offset, ptrdiff_t steps,
                              const weight_element *weights) {
  int16x4_t values[MAX_TILE_PIXELS];
  for (; steps >= 4; steps -= 4, offset += 8) {
    UNROLLED for (int p = 0; p < pixels; p++) values[p] =
        vld1_s16((const int16_t *)(sources[p] + offset));
    FOUR_STEPS(vmlal_lane_s16, vld1_s16)
  }
  for (; steps > 0; steps--, offset += 2) {
    UNROLLED for (int p = 0; p < pixels; p++) values[p] =
        vld1_dup_s16((const int16_t *)(sources[p] + offset));
    ONE_STEP(vmlal_lane_s16, vld1_s16)
  }
}

#else

typedef int8x16_t vtaps;

AL_INLINE vtaps taps_load(const void *p) { return vld1q_s8(p); }
AL_INLINE vsum sum_add_products(vsum sum, vtaps pixels, vtaps weights) {
  return vdotq_s32(sum, pixels, weights);
}
AL_INLINE vtaps taps_push(vtaps taps, const uint8_t *bytes, uint8_t flip) {
  return vreinterpretq_s8_u32(
      vsliq_n_u32(vmovl_u16(widen_four(bytes, flip)), vreinterpretq_u32_s8(taps), 8));
}

AL_INLINE uint16x8_t zip_rows(const uint8_t *first, const uint8_t *second, vu8 flip) {
  const uint8x8_t none = vdup_n_u8(0);
  const vu8 pairs =
      vzip1q_u8(vcombine_u8(vld1_u8(first), none), vcombine_u8(vld1_u8(second), none));
  return vreinterpretq_u16_u8(veorq_u8(pairs, flip));
}
AL_INLINE void taps_stack(vtaps stack[STACK_VECTORS], const uint8_t *const *rows, int count,
                          ptrdiff_t offset, vu8 flip) {
  const uint16x8_t upper = zip_rows(rows[0] + offset, rows[1] + offset, flip),
                   lower = zip_rows(rows[2] + offset, rows[count - 1] + offset, flip);
  stack[0] = vreinterpretq_s8_u16(vzip1q_u16(upper, lower));
  stack[1] = vreinterpretq_s8_u16(vzip2q_u16(upper, lower));
}

#if !defined(AL_SET_neoni8mm)

AL_INLINE void sum_accumulate(vsum sums[][MAX_TILE_VECTORS], int pixels, int vectors,
                              const uint8_t *const *sources, ptrdiff_t offset, ptrdiff_t steps,
                              const weight_element *weights) {
  int8x16_t values[MAX_TILE_PIXELS];
  for (; steps >= 4; steps -= 4, offset += 16) {
    UNROLLED for (int p = 0; p < pixels; p++) values[p] = taps_load(sources[p] + offset);
    FOUR_STEPS(vdotq_laneq_s32, vld1q_s8)
  }
  for (; steps > 0; steps--, offset += 4) {
    UNROLLED for (int p = 0; p < pixels; p++) values[p] =
        vreinterpretq_s8_u32(vdupq_n_u32(load_lane(sources[p] + offset)));
    ONE_STEP(vdotq_laneq_s32, vld1q_s8)
  }
}

#else

// Turns two pixels of four channels into two 2x2 blocks, or back.
AL_INLINE void exchange_halves(vsum *first, vsum *second) {
  const vsum lows = vcombine_s32(vget_low_s32(*first), vget_low_s32(*second));
  *second = vcombine_s32(vget_high_s32(*first), vget_high_s32(*second));
  *first = lows;
}

// Pixels go in pairs. An odd one out is paired with itself, in the next row of `sums`.
AL_INLINE void sum_accumulate(vsum sums[][MAX_TILE_VECTORS], int pixels, int vectors,
                              const uint8_t *const *sources, ptrdiff_t offset, ptrdiff_t steps,
                              const weight_element *weights) {
#define EACH_PAIR \
  UNROLLED for (int v = 0; v < vectors; v++) UNROLLED for (int p = 0; p < pixels; p += 2)
  EACH_PAIR {
    if (p + 1 == pixels) sums[p + 1][v] = sums[p][v];
    exchange_halves(&sums[p][v], &sums[p + 1][v]);
  }
  for (; steps > 0; steps--, offset += 8, weights += 32 * vectors) {
    int8x16_t pairs[MAX_TILE_PIXELS];
    UNROLLED for (int p = 0; p < pixels; p += 2) {
      pairs[p] = vcombine_s8(vld1_s8((const int8_t *)sources[p] + offset),
                             vld1_s8((const int8_t *)sources[p + (p + 1 < pixels)] + offset));
    }
    EACH_PAIR {
      sums[p][v] = vmmlaq_s32(sums[p][v], pairs[p], vld1q_s8(weights + 32 * v));
      sums[p + 1][v] = vmmlaq_s32(sums[p + 1][v], pairs[p], vld1q_s8(weights + 32 * v + 16));
    }
  }
  EACH_PAIR exchange_halves(&sums[p][v], &sums[p + 1][v]);
#undef EACH_PAIR
}

#endif
#endif
