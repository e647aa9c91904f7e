// Sums of products for NEON. The baseline multiplies int8 into int16 (SMULL, SMLAL) and adds
// neighbours into the sums (SADALP). The dot product adds four products to a lane at once (SDOT),
// and i8mm multiplies 2x8 by 8x2 (SMMLA).
#pragma once

// Of 32 registers, each pixel takes one beside its sums.
#if defined(__aarch64__)
#define F32_TILE_PIXELS(vectors) ((vectors) == 4 ? 4 : (vectors) == 3 ? 6 : 8)
#else
#define F32_TILE_PIXELS(vectors) ((vectors) > 2 ? 2 : 4)  // it has half the registers
#endif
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

// A load that the compiler cannot replace by a copy of a register, which takes a vector pipe.
typedef int32x4_t unaligned_sums __attribute__((aligned(1), may_alias));
AL_INLINE vsum sum_load_again(const void *p) { return *(const volatile unaligned_sums *)p; }
AL_INLINE vf32 f32_load_again(const float *p) { return vreinterpretq_f32_s32(sum_load_again(p)); }

AL_INLINE vsum sum_add_scalar(vsum v, int32_t n) {
  return vreinterpretq_s32_u32(vaddq_u32(vreinterpretq_u32_s32(v), vdupq_n_u32((uint32_t)n)));
}

AL_INLINE vf32 sum_to_f32(vsum v) { return vcvtq_f32_s32(v); }
AL_INLINE vsum sum_from_f32(vf32 v) { return vcvtnq_s32_f32(v); }

AL_INLINE vu8 sums_to_bytes(const vsum v[4], vi16 offset, vu8 span, vu8 low) {
  const vu8 bytes = u8_from_i16(vqaddq_s16(vqmovn_high_s32(vqmovn_s32(v[0]), v[1]), offset),
                                vqaddq_s16(vqmovn_high_s32(vqmovn_s32(v[2]), v[3]), offset));
  return vaddq_u8(vminq_u8(bytes, span), low);
}

// Floats from 2^23 to 2^24 are whole numbers, which count up with their low bits. So an addition
// can stand for a conversion, which runs at a quarter of its rate on a Cortex-A76.
#define WHOLE_NUMBERS 0x1.8p23f

// Sixteen bytes less a zero point, as floats.
AL_INLINE void bytes_less_zero(vu8 bytes, bool is_signed, vf32 zero, vf32 reals[4]) {
  const int8x16_t as_int8 = vreinterpretq_s8_u8(bytes);
  const vi16 low = is_signed ? vmovl_s8(vget_low_s8(as_int8)) : widen(vget_low_u8(bytes)),
             high = is_signed ? vmovl_high_s8(as_int8) : as_signed(vmovl_high_u8(bytes));
  const vsum base = vreinterpretq_s32_f32(f32_splat(WHOLE_NUMBERS));
  const vsum bits[] = {vaddw_s16(base, vget_low_s16(low)), vaddw_high_s16(base, low),
                       vaddw_s16(base, vget_low_s16(high)), vaddw_high_s16(base, high)};
  zero = f32_add(zero, f32_splat(WHOLE_NUMBERS));
  UNROLLED for (int i = 0; i < 4; i++) reals[i] = vsubq_f32(vreinterpretq_f32_s32(bits[i]), zero);
}

#if defined(AL_SET_neondot)
enum { HAS_SMALL_SUMS = true, ROUNDING_SATURATES = false };

// The sum's bits are those of a float throughout. It holds the bias's low byte, so the rest of the
// bias is exact as a float, and adding the two rounds just once.
AL_INLINE vsum small_sum_start(vsum bias) {
  return vbslq_s32(vdupq_n_u32(UINT8_MAX), bias, vreinterpretq_s32_f32(f32_splat(WHOLE_NUMBERS)));
}
AL_INLINE vf32 small_sum_rest(vsum bias) {
  return f32_subtract(sum_to_f32(vbicq_s32(bias, vdupq_n_s32(UINT8_MAX))),
                      f32_splat(WHOLE_NUMBERS));
}
AL_INLINE vf32 small_sum_to_f32(vsum sum, vf32 rest) {
  return f32_add(vreinterpretq_f32_s32(sum), rest);
}

// The addition rounds half to even, and leaves the result in the lower half of each lane.
AL_INLINE vi16 small_reals_to_i16(vf32 low, vf32 high) {
  return vuzp1q_s16(vreinterpretq_s16_f32(f32_add(low, f32_splat(WHOLE_NUMBERS))),
                    vreinterpretq_s16_f32(f32_add(high, f32_splat(WHOLE_NUMBERS))));
}
#else
enum { ROUNDING_SATURATES = true };

AL_INLINE vi16 small_reals_to_i16(vf32 low, vf32 high) {
  return vqmovn_high_s32(vqmovn_s32(sum_from_f32(low)), sum_from_f32(high));
}
#endif

AL_INLINE vu8 small_reals_to_bytes(const vf32 reals[4], vi16 offset, vu8 span, vu8 low) {
  const vu8 bytes = u8_from_i16(vqaddq_s16(small_reals_to_i16(reals[0], reals[1]), offset),
                                vqaddq_s16(small_reals_to_i16(reals[2], reals[3]), offset));
  return vaddq_u8(vminq_u8(bytes, span), low);
}

// The same for an offset of 0 and a span of 255, which converters give to a layer with a ReLU.
enum { HAS_PLAIN_NARROWING = true };
AL_INLINE vu8 small_reals_to_plain_bytes(const vf32 reals[4], vu8 low) {
  return vaddq_u8(
      u8_from_i16(small_reals_to_i16(reals[0], reals[1]), small_reals_to_i16(reals[2], reals[3])),
      low);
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
#define TWO_STEPS(multiply_add, load)             \
  __typeof__(load(weights)) next = load(weights); \
  STEP(multiply_add, load, 0, false)              \
  STEP(multiply_add, load, 1, true)
#define FOUR_STEPS(multiply_add, load)            \
  __typeof__(load(weights)) next = load(weights); \
  STEP(multiply_add, load, 0, false)              \
  STEP(multiply_add, load, 1, false)              \
  STEP(multiply_add, load, 2, false)              \
  STEP(multiply_add, load, 3, true)

// Given the intrinsics, GCC copies sums and lanes from register to register, which takes turns from
// the multipliers. So it is given the instruction.
#if defined(__clang__) || !defined(__aarch64__)
#define MULTIPLY_ADD_LANE(intrinsic, shape, element, registers, sum, a, lanes, lane) \
  intrinsic(sum, a, lanes, lane)
#else
#define MULTIPLY_ADD_LANE(intrinsic, shape, element, registers, sum, a, lanes, lane) \
  __extension__({                                                                    \
    __typeof__(sum) result = (sum);                                                  \
    __asm__("fmla %0." shape ", %1." shape ", %2." element "[" #lane "]"             \
            : "+w"(result)                                                           \
            : "w"(a), registers(lanes));                                             \
    result;                                                                          \
  })
#endif
#define f32_multiply_add_lane(sum, a, lanes, lane) \
  MULTIPLY_ADD_LANE(vfmaq_laneq_f32, "4s", "s", "w", sum, a, lanes, lane)

typedef uint16_t unaligned_16 __attribute__((aligned(1), may_alias));
typedef uint32_t unaligned_32 __attribute__((aligned(1), may_alias));
typedef uint64_t unaligned_64 __attribute__((aligned(1), may_alias));

// Loads 2, 4 or 8 bytes, and leaves anything in the other lanes. Intrinsics can only ask for more
// than that, which takes a turn in a vector pipe.
AL_INLINE vf32 in_first_lanes(const void *p, int bytes) {
#if defined(__aarch64__)
  vf32 lanes;
  if (bytes == 2) {
    __asm__("ldr %h0, %1" : "=w"(lanes) : "m"(*(const unaligned_16 *)p));
  } else if (bytes == 4) {
    __asm__("ldr %s0, %1" : "=w"(lanes) : "m"(*(const unaligned_32 *)p));
  } else {
    __asm__("ldr %d0, %1" : "=w"(lanes) : "m"(*(const unaligned_64 *)p));
  }
  return lanes;
#else
  if (bytes == 2) return vreinterpretq_f32_u16(vdupq_n_u16(*(const unaligned_16 *)p));
  if (bytes == 4) return vreinterpretq_f32_u32(vdupq_n_u32(*(const unaligned_32 *)p));
  return vreinterpretq_f32_u8(vcombine_u8(vld1_u8(p), vld1_u8(p)));
#endif
}

AL_INLINE void f32_accumulate(vf32 sums[][MAX_TILE_VECTORS], int pixels, int vectors,
                              const uint8_t *const *sources, ptrdiff_t offset, ptrdiff_t steps,
                              const float *weights, bool halved) {
  (void)halved;
  vf32 values[MAX_TILE_PIXELS];
#if defined(__aarch64__)  // 32-bit Arm cannot fuse a product with one lane
  for (; steps >= 4; steps -= 4, offset += 16) {
    UNROLLED for (int p = 0; p < pixels; p++) values[p] =
        vld1q_f32((const float *)(sources[p] + offset));
    FOUR_STEPS(f32_multiply_add_lane, vld1q_f32)
  }
  if (steps & 2) {
    UNROLLED for (int p = 0; p < pixels; p++) values[p] = in_first_lanes(sources[p] + offset, 8);
    TWO_STEPS(f32_multiply_add_lane, vld1q_f32)
    offset += 8;
  }
  steps &= 1;
#endif
  for (; steps > 0; steps--, offset += 4) {
    UNROLLED for (int p = 0; p < pixels; p++) values[p] = in_first_lanes(sources[p] + offset, 4);
    ONE_STEP(f32_multiply_add_lane, vld1q_f32)
  }
}

#if !defined(AL_SET_neondot)

typedef int8x8_t vtaps;

AL_INLINE vtaps taps_load(const void *p) { return vld1_s8(p); }
AL_INLINE vsum sum_add_products(vsum sum, vtaps pixels, vtaps weights) {
  return vpadalq_s16(sum, vmull_s8(pixels, weights));
}
AL_INLINE vtaps taps_push(vtaps taps, const uint8_t *bytes, uint8_t flip) {
  return vreinterpret_s8_u16(vsli_n_u16(widen_four(bytes, flip), vreinterpret_u16_s8(taps), 8));
}

// Clang would begin every pixel's products at once, and run out of registers. It keeps these marks
// in their order.
#if defined(__clang__) && defined(__aarch64__)
#define IN_ORDER(vector) __asm__ volatile("" : "+w"(vector))
#else
#define IN_ORDER(vector) (void)0
#endif

// The products of one or two steps, added in 16 bits and then widened into the sums.
AL_INLINE void add_steps(vsum sums[][MAX_TILE_VECTORS], int pixels, int vectors,
                         const uint8_t *const *sources, ptrdiff_t offset,
                         const weight_element *weights, int steps) {
  vtaps w[2 * MAX_TILE_VECTORS];
  UNROLLED for (int i = 0; i < steps * vectors; i++) w[i] = taps_load(weights + 8 * i);
  UNROLLED for (int p = 0; p < pixels; p++) {
    int16x4_t lanes =
        vget_low_s16(vreinterpretq_s16_f32(in_first_lanes(sources[p] + offset, 2 * steps)));
    IN_ORDER(lanes);
    const vtaps first = vreinterpret_s8_s16(vdup_lane_s16(lanes, 0)),
                second = vreinterpret_s8_s16(vdup_lane_s16(lanes, 1));
    int16x8_t products[MAX_TILE_VECTORS];
    UNROLLED for (int v = 0; v < vectors; v++) products[v] = vmull_s8(first, w[v]);
    UNROLLED for (int v = 0; v < vectors * (steps - 1); v++) {
      products[v] = vmlal_s8(products[v], second, w[vectors + v]);
    }
    UNROLLED for (int v = 0; v < vectors; v++) {
      sums[p][v] = vpadalq_s16(sums[p][v], products[v]);
      IN_ORDER(sums[p][v]);
    }
  }
}

// Two products overflow 16 bits only if all four factors are -128. So steps go `in_pairs` unless
// packing found two such weights in one lane.
AL_INLINE void sum_accumulate(vsum sums[][MAX_TILE_VECTORS], int pixels, int vectors,
                              const uint8_t *const *sources, ptrdiff_t offset, ptrdiff_t steps,
                              const weight_element *weights, bool in_pairs) {
  for (; in_pairs && steps >= 2; steps -= 2, offset += 4, weights += 16 * vectors)
    add_steps(sums, pixels, vectors, sources, offset, weights, 2);
  for (; steps > 0; steps--, offset += 2, weights += 8 * vectors)
    add_steps(sums, pixels, vectors, sources, offset, weights, 1);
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

AL_INLINE vtaps zip_rows(const uint8_t *first, const uint8_t *second, vu8 flip) {
  const uint8x8_t none = vdup_n_u8(0);
  const vu8 pairs =
      vzip1q_u8(vcombine_u8(vld1_u8(first), none), vcombine_u8(vld1_u8(second), none));
  return vreinterpretq_s8_u8(veorq_u8(pairs, flip));
}
AL_INLINE void taps_stack(vtaps stack[STACK_VECTORS], const uint8_t *const *rows, int count,
                          ptrdiff_t offset, vu8 flip) {
  const vtaps even = zip_rows(rows[0] + offset, rows[2] + offset, flip),
              odd = zip_rows(rows[1] + offset, rows[count - 1] + offset, flip);
  stack[0] = vzip1q_s8(even, odd);
  stack[1] = vzip2q_s8(even, odd);
}

#if !defined(AL_SET_neoni8mm)

AL_INLINE void sum_accumulate(vsum sums[][MAX_TILE_VECTORS], int pixels, int vectors,
                              const uint8_t *const *sources, ptrdiff_t offset, ptrdiff_t steps,
                              const weight_element *weights, bool in_pairs) {
  (void)in_pairs;
  int8x16_t values[MAX_TILE_PIXELS];
  for (; steps >= 4; steps -= 4, offset += 16) {
    UNROLLED for (int p = 0; p < pixels; p++) values[p] = taps_load(sources[p] + offset);
    FOUR_STEPS(vdotq_laneq_s32, vld1q_s8)
  }
  if (steps & 2) {
    UNROLLED for (int p = 0; p < pixels; p++) {
      values[p] = vreinterpretq_s8_f32(in_first_lanes(sources[p] + offset, 8));
    }
    TWO_STEPS(vdotq_laneq_s32, vld1q_s8)
    offset += 8;
  }
  if (steps & 1) {
    UNROLLED for (int p = 0; p < pixels; p++) {
      values[p] = vreinterpretq_s8_f32(in_first_lanes(sources[p] + offset, 4));
    }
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
                              const weight_element *weights, bool in_pairs) {
  (void)in_pairs;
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
