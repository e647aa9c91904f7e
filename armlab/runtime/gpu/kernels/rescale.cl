// How a convolution's sums become its results: see native/include/armlab/convolution.h.
#ifdef OPENCL
float4 clamped4(float4 x, float low, float high) {
  float4 raised = x < low ? float4(low) : x;
  return raised > high ? float4(high) : raised;
}
#else
float4 clamped4(float4 x, float low, float high) {
  return mix(clamp(x, low, high), x, greaterThan(float_bits(x) & 0x7fffffff, int4(INFINITY_BITS)));
}
#endif

// Each version gives round(float(sum) * scale), or something past 8 bits where that is.
#if defined(OPENCL) && !defined(__EMBEDDED_PROFILE__)
int4 rescaled4(int4 sums, float4 scales) {
  float4 rounder = float4(12582912.0f);  // adding 1.5 * 2^23 leaves a whole number in the low bits
  return as_int4(clamped4(convert_float4(sums) * scales, -1024.0f, 1024.0f) + rounder) - as_int4(rounder);
}
#else
// These devices may round floats in any direction, so the three roundings are done in integers.
uint without_bits(uint value, int bits) {
  uint kept = value >> bits, dropped = value - (kept << bits);
  return kept + (dropped + (kept & 1u) > (1u << (bits - 1)) ? 1u : 0u);
}

int rescaled(int sum, float scale) {
  uint size = sum < 0 ? 0u - uint(sum) : uint(sum);
  int top = highest_bit(size | 1u), exponent = float_bits(scale) >> 23 & 255;
  uint a = without_bits(size << (31 - top), 8), b = uint(float_bits(scale) & 0x7fffff | 0x800000);
  // The product's top 31 bits, of which the last says whether any below it is set.
  uint product = multiply_high(a << 7, b << 8) | min(a * b & 0x1ffffu, 1u);
  int spare = 6 + int(product >> 30);
  int fraction = clamp(156 - spare - top - exponent, 1, 31);
  int whole = int(without_bits(without_bits(product, spare), fraction));
  return sum < 0 ? -whole : whole;
}

int4 rescaled4(int4 sums, float4 scales) {
  return int4(rescaled(sums.x, scales.x), rescaled(sums.y, scales.y), rescaled(sums.z, scales.z),
              rescaled(sums.w, scales.w));
}
#endif
