// The vector layer in plain C, for any processor. It also defines the meaning of each function.
// Loads and stores need only their element's alignment.
#pragma once

typedef struct {
  uint8_t lane[U8_LANES];
} vu8;
// Sixteen bits a lane, signed unless a function's name says otherwise.
typedef struct {
  int16_t lane[I16_LANES];
} vi16;
// A 32-bit sum for each lane of a vi16. Each instruction set keeps them in the order that suits it.
typedef struct {
  int32_t lane[I16_LANES];
} vwide;
// A 16-bit sum for each lane of a vu8, likewise in any order. Work that goes lane by lane may
// use the two halves as they are.
typedef struct {
  vi16 low, high;
} vsums;
typedef struct {
  float lane[F32_LANES];
} vf32;

#define FOR_LANES(vector) \
  for (int i = 0; i < (int)(sizeof vector.lane / sizeof vector.lane[0]); i++)

// Returns a vector whose lane `i` is `value`.
#define RETURN_LANES(type, value)             \
  type result;                                \
  FOR_LANES(result) result.lane[i] = (value); \
  return result

AL_INLINE int32_t saturate(int32_t value, int32_t low, int32_t high) {
  return value < low ? low : value > high ? high : value;
}
AL_INLINE int16_t saturate_i16(int32_t value) {
  return (int16_t)saturate(value, INT16_MIN, INT16_MAX);
}

// Bytes

AL_INLINE vu8 u8_load(const uint8_t *p) { RETURN_LANES(vu8, p[i]); }
AL_INLINE void u8_store(uint8_t *p, vu8 v) { memcpy(p, &v, sizeof v); }
AL_INLINE vu8 u8_splat(uint8_t value) { RETURN_LANES(vu8, value); }
AL_INLINE vu8 u8_add_saturate(vu8 a, vu8 b) {
  RETURN_LANES(vu8, saturate(a.lane[i] + b.lane[i], 0, 255));
}
AL_INLINE vu8 u8_where_greater(vu8 a, vu8 b, vu8 value) {
  RETURN_LANES(vu8, a.lane[i] > b.lane[i] ? value.lane[i] : 0);
}
AL_INLINE vu8 u8_from_i16(vi16 low, vi16 high) {
  RETURN_LANES(vu8, saturate((i < 8 ? low : high).lane[i % 8], 0, 255));
}

// Reads all 32 bytes of `window`, and writes the 16 that `picks` names.
AL_INLINE void shuffle_bytes(uint8_t *target, const uint8_t *window, const uint8_t *picks) {
  for (int i = 0; i < 16; i++) target[i] = window[picks[i]];
}

// The bytes of int8 values, saturated.
AL_INLINE vu8 i8_from_i16(vi16 low, vi16 high) {
  RETURN_LANES(vu8, (uint8_t)saturate((i < 8 ? low : high).lane[i % 8], INT8_MIN, INT8_MAX));
}

// 256 bytes, in the form that looks them up fastest.
typedef struct {
  const uint8_t *entries;
} byte_table;
AL_INLINE byte_table byte_table_load(const uint8_t *p) { return (byte_table){p}; }
AL_INLINE vu8 u8_lookup(const byte_table *table, vu8 v) {
  RETURN_LANES(vu8, table->entries[v.lane[i]]);
}

// 16-bit integers. Arithmetic wraps round unless it is said to saturate.

AL_INLINE vi16 i16_load(const int16_t *p) { RETURN_LANES(vi16, p[i]); }
AL_INLINE vi16 i16_load_u8(const uint8_t *p) { RETURN_LANES(vi16, p[i]); }
AL_INLINE void i16_store(int16_t *p, vi16 v) { memcpy(p, &v, sizeof v); }
AL_INLINE vi16 i16_splat(int16_t value) { RETURN_LANES(vi16, value); }
AL_INLINE vi16 i16_add(vi16 a, vi16 b) { RETURN_LANES(vi16, a.lane[i] + b.lane[i]); }
AL_INLINE vi16 i16_add_pairs(vu8 v) { RETURN_LANES(vi16, v.lane[2 * i] + v.lane[2 * i + 1]); }
AL_INLINE vi16 i16_multiply_add(vi16 sum, vi16 a, vi16 b) {
  RETURN_LANES(vi16, sum.lane[i] + a.lane[i] * b.lane[i]);
}
AL_INLINE vi16 i16_add_saturate(vi16 a, vi16 b) {
  RETURN_LANES(vi16, saturate_i16(a.lane[i] + b.lane[i]));
}
AL_INLINE vi16 i16_abs_saturate(vi16 v) {
  RETURN_LANES(vi16, saturate_i16(v.lane[i] < 0 ? -v.lane[i] : v.lane[i]));
}
AL_INLINE vi16 i16_min_unsigned(vi16 a, vi16 b) {
  RETURN_LANES(vi16, (uint16_t)a.lane[i] < (uint16_t)b.lane[i] ? a.lane[i] : b.lane[i]);
}
AL_INLINE vi16 i16_shift_right_unsigned(vi16 v, int shift) {
  RETURN_LANES(vi16, (uint16_t)v.lane[i] >> shift);
}
// Truncates values that are within int16's range.
AL_INLINE vi16 i16_from_f32(vf32 low, vf32 high) {
  RETURN_LANES(vi16, (int32_t)(i < 4 ? low : high).lane[i % 4]);
}
AL_INLINE vi16 i16_from_wide(vwide v, int shift) {
  RETURN_LANES(vi16, saturate_i16(v.lane[i] >> shift));
}

// 16-bit sums of bytes, which wrap round

AL_INLINE vsums sums_splat(int16_t value) { return (vsums){i16_splat(value), i16_splat(value)}; }
AL_INLINE vi16 add_byte_products(vi16 sum, const uint8_t *a, const uint8_t *b,
                                 const int8_t weights[2]) {
  RETURN_LANES(vi16, sum.lane[i] + a[i] * weights[0] + b[i] * weights[1]);
}
// Each weight is within +-MAX_BYTE_WEIGHT.
AL_INLINE vsums sums_add_products(vsums sum, vu8 a, vu8 b, const int8_t weights[2]) {
  return (vsums){add_byte_products(sum.low, a.lane, b.lane, weights),
                 add_byte_products(sum.high, a.lane + 8, b.lane + 8, weights)};
}
AL_INLINE vu8 u8_from_sums(vsums v) { return u8_from_i16(v.low, v.high); }
AL_INLINE void i16_from_sums(vsums v, vi16 halves[2]) { memcpy(halves, &v, sizeof v); }

// 32-bit sums

AL_INLINE vwide wide_splat(int32_t value) { RETURN_LANES(vwide, value); }
AL_INLINE vwide wide_add_products(vwide sum, vi16 a, vi16 b, const int16_t weights[2]) {
  RETURN_LANES(vwide, sum.lane[i] + a.lane[i] * weights[0] + b.lane[i] * weights[1]);
}

// Floats

AL_INLINE vf32 f32_load(const float *p) { RETURN_LANES(vf32, p[i]); }
AL_INLINE vf32 f32_load_u8(const uint8_t *p) { RETURN_LANES(vf32, p[i]); }
AL_INLINE vf32 f32_load_i8(const int8_t *p) { RETURN_LANES(vf32, p[i]); }
AL_INLINE vf32 f32_load_i16(const int16_t *p) { RETURN_LANES(vf32, p[i]); }
AL_INLINE void f32_store(float *p, vf32 v) { memcpy(p, &v, sizeof v); }
AL_INLINE vf32 f32_splat(float value) { RETURN_LANES(vf32, value); }
AL_INLINE vf32 f32_add(vf32 a, vf32 b) { RETURN_LANES(vf32, a.lane[i] + b.lane[i]); }
AL_INLINE vf32 f32_subtract(vf32 a, vf32 b) { RETURN_LANES(vf32, a.lane[i] - b.lane[i]); }
AL_INLINE vf32 f32_multiply(vf32 a, vf32 b) { RETURN_LANES(vf32, a.lane[i] * b.lane[i]); }
AL_INLINE vf32 f32_divide(vf32 a, vf32 b) { RETURN_LANES(vf32, a.lane[i] / b.lane[i]); }
// Fused where the processor can, so its last bit differs between instruction sets.
AL_INLINE vf32 f32_multiply_add(vf32 sum, vf32 a, vf32 b) {
  return f32_add(sum, f32_multiply(a, b));
}
// A product in which a weight of 0 gives 0, even for NaN and infinity.
AL_INLINE vf32 f32_weigh(vf32 v, vf32 weight) {
  RETURN_LANES(vf32, weight.lane[i] != 0 ? v.lane[i] * weight.lane[i] : 0);
}
AL_INLINE vf32 f32_abs(vf32 v) { RETURN_LANES(vf32, fabsf(v.lane[i])); }
AL_INLINE vf32 f32_sqrt(vf32 v) { RETURN_LANES(vf32, sqrtf(v.lane[i])); }
AL_INLINE vf32 f32_greater(vf32 a, vf32 b) {
  RETURN_LANES(vf32, a.lane[i] > b.lane[i] ? 1.0f : 0.0f);
}
AL_INLINE vf32 f32_round(vf32 v) { RETURN_LANES(vf32, rintf(v.lane[i])); }

// NaN gives 0.
AL_INLINE vf32 f32_clamp(vf32 v, float low, float high) {
  FOR_LANES(v) v.lane[i] = isnan(v.lane[i]) ? 0 : v.lane[i];
  RETURN_LANES(vf32, v.lane[i] < low ? low : v.lane[i] > high ? high : v.lane[i]);
}

// Two neighbouring floats for each lane.
AL_INLINE void f32_gather_pairs(const float *p, const int32_t *offsets, vf32 *first, vf32 *second) {
  FOR_LANES((*first)) first->lane[i] = p[offsets[i]];
  FOR_LANES((*second)) second->lane[i] = p[offsets[i] + 1];
}

// Four neighbouring floats for each offset. This vector holds one such quad; wider ones hold more.
AL_INLINE vf32 f32_gather_quads(const float *p, const int32_t *offsets) {
  return f32_load(p + offsets[0]);
}

// Stores the quads `stride` floats apart, in ascending order, so a later one wins an overlap.
AL_INLINE void f32_scatter_quads(float *p, int32_t stride, vf32 v) {
  (void)stride;
  f32_store(p, v);
}
