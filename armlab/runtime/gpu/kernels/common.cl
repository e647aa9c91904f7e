// What every body may call. A GLSL compiler may assume that no float is NaN, so bits are tested.
#define INFINITY_BITS 0x7f800000
#define FLOAT_INFINITY as_float(INFINITY_BITS)
#define FLOAT_NAN as_float(0x7fc00000)

int magnitude_bits(float x) { return float_bits(x) & 0x7fffffff; }
bool is_nan(float x) { return magnitude_bits(x) > INFINITY_BITS; }
float with_sign_of(float x, float other) {
  return as_float(magnitude_bits(x) | (float_bits(other) & ~0x7fffffff));
}

// Half to even, then held within limits that a float holds exactly. NaN gives 0.
int saturated(float x, float low, float high) {
  return is_nan(x) ? 0 : int(rint(clamp(x, low, high)));
}

float from_half(int bits) {
  int size = bits & 0x7fff;
  int wide = (size << 13) + ((size >= 0x7c00 ? 224 : 112) << 23);
  if (size < 0x400) wide = float_bits(float(size) * 5.9604644775390625e-8f);
  return as_float(wide | (bits & 0x8000) << 16);
}

// To the nearest, ties to even.
int to_half(float x) {
  int size = magnitude_bits(x);
  int bits = min((min(size, INFINITY_BITS) - (112 << 23) + 0xfff + (size >> 13 & 1)) >> 13, 0x7c00);
  if (size < (113 << 23)) bits = int(rint(as_float(size) * 16777216.0f));
  return (size > INFINITY_BITS ? 0x7e00 : bits) | (float_bits(x) >> 16 & 0x8000);
}

float4 from_half4(int4 v) {
  return float4(from_half(v.x), from_half(v.y), from_half(v.z), from_half(v.w));
}

int4 to_half4(float4 v) { return int4(to_half(v.x), to_half(v.y), to_half(v.z), to_half(v.w)); }
