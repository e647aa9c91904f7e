// How scaled sums become clamped bytes, and with that, the sum of two rows of quantised bytes.
#pragma once

#include "primitives/loops/tiles.h"
#include "primitives/tensor/convolution/filters.h"
#include "primitives/tensor/elementwise/opcodes.h"
#include "simd/dot_product.h"

// A zero point and a clamp, in the forms that the vector layer takes.
typedef struct {
  vi16 offset;
  vu8 span, lowest;
} byte_rule;

AL_INLINE byte_rule byte_rule_of(int32_t zero, int32_t low, int32_t high) {
  return (byte_rule){i16_splat((int16_t)(zero - low)), u8_splat((uint8_t)(high - low)),
                     u8_splat((uint8_t)low)};
}

AL_INLINE vu8 round_to_bytes(const vf32 reals[4], const byte_rule *rule) {
  vsum rounded[4];
  UNROLLED for (int i = 0; i < 4; i++) rounded[i] = sum_from_f32(reals[i]);
  return sums_to_bytes(rounded, rule->offset, rule->span, rule->lowest);
}

// The same, and on some sets quicker, for reals in the range of int16.
AL_INLINE vu8 round_small_to_bytes(const vf32 reals[4], const byte_rule *rule) {
  return small_reals_to_bytes(reals, rule->offset, rule->span, rule->lowest);
}

// Makes them so, on the sets that need it.
AL_INLINE void limit_to_int16(vf32 *reals, int count, bool may_overflow) {
  if (ROUNDING_SATURATES || __builtin_expect(!may_overflow, 1)) return;
  UNROLLED for (int i = 0; i < count; i++) {
    reals[i] = f32_limit(reals[i], f32_splat(INT16_MIN), f32_splat(INT16_MAX));
  }
}

// Of a bound on a real's size, with room for the roundings on the way.
AL_INLINE bool is_past_int16(float bound) { return !(bound < 32000); }

// A tile of int8 or uint8 less its zero point.
AL_INLINE void load_centered_tile(const uint8_t *row, al_dtype dtype, vf32 zero, ptrdiff_t x,
                                  ptrdiff_t count, vf32 values[TILE_VECTORS]) {
#if defined(AL_USES_NEON)
  tile_stage stage;
  const vu8 bytes = u8_load(readable(row + x, count, F32_TILE, 1, &stage));
  bytes_less_zero(bytes, dtype == AL_INT8, zero, values);
#else
  load_f32_tile(row, dtype, x, count, values);
  UNROLLED for (int v = 0; v < TILE_VECTORS; v++) values[v] = f32_subtract(values[v], zero);
#endif
}

// It takes the elementwise program's very operations, so it gives its bits. Only the clamp has
// moved to after the rounding, which keeps the order of any two numbers.
typedef struct {
  vf32 zeros[2], factors[3];
  byte_rule bytes;
  bool may_overflow;
} sum_rule;

AL_INLINE int32_t quantized_limit(float limit, al_affine affine, al_dtype dtype) {
  const float lowest = dtype == AL_INT8 ? INT8_MIN : 0;
  return (int32_t)al_clamp(rintf(limit * affine.factor) + (float)affine.zero_point, lowest,
                           lowest + UINT8_MAX);
}

// The sum must be tame, and its last factor positive.
AL_INLINE sum_rule sum_rule_of(const al_residual *sum, al_dtype dtype) {
  const al_affine *affines = sum->affines;
  sum_rule rule;
  for (int i = 0; i < 2; i++) rule.zeros[i] = f32_splat((float)affines[i].zero_point);
  for (int i = 0; i < 3; i++) rule.factors[i] = f32_splat(affines[i].factor);
  rule.bytes = byte_rule_of(affines[2].zero_point, quantized_limit(sum->low, affines[2], dtype),
                            quantized_limit(sum->high, affines[2], dtype));
  const float most = 256 * (fabsf(affines[0].factor) + fabsf(affines[1].factor));
  rule.may_overflow = is_past_int16(most * affines[2].factor);
  return rule;
}

AL_INLINE void add_bytes_tile(const uint8_t *a, const uint8_t *b, uint8_t *target, al_dtype dtype,
                              const sum_rule *rule, ptrdiff_t x, ptrdiff_t count) {
  vf32 terms[2][TILE_VECTORS], sums[TILE_VECTORS];
  load_centered_tile(a, dtype, rule->zeros[0], x, count, terms[0]);
  load_centered_tile(b, dtype, rule->zeros[1], x, count, terms[1]);
  UNROLLED for (int v = 0; v < TILE_VECTORS; v++) {
    UNROLLED for (int i = 0; i < 2; i++) terms[i][v] = f32_multiply(terms[i][v], rule->factors[i]);
    sums[v] = f32_multiply(f32_add(terms[0][v], terms[1][v]), rule->factors[2]);
  }
  limit_to_int16(sums, TILE_VECTORS, rule->may_overflow);
  const vu8 bytes = round_small_to_bytes(sums, &rule->bytes);
  store_u8_tile(target + x, count, &bytes, 1);
}

// `target` may be `a` or `b`.
AL_INLINE void add_bytes(const uint8_t *a, const uint8_t *b, uint8_t *target, ptrdiff_t length,
                         al_dtype dtype, const sum_rule *rule) {
  if (dtype == AL_INT8) {
    FOR_EACH_TILE(length, F32_TILE, add_bytes_tile(a, b, target, AL_INT8, rule, x, count));
  } else {
    FOR_EACH_TILE(length, F32_TILE, add_bytes_tile(a, b, target, AL_UINT8, rule, x, count));
  }
}
