// The opcodes that take more than an expression. Each follows the core's opcodes.h, operation for
// operation, so a device that rounds as IEEE 754 says gives the CPU's bits.
float clamped(float x, float low, float high) {
  float raised = low > x ? low : x;
  return is_nan(x) ? x : high < raised ? high : raised;
}

float minimum(float a, float b) { return is_nan(a) ? a : is_nan(b) ? b : a < b ? a : b; }
float maximum(float a, float b) { return is_nan(a) ? a : is_nan(b) ? b : a > b ? a : b; }

#define LN2_HIGH 0.693359375f
#define LN2_LOW (-2.12194440e-4f)

float exponential(float given) {
  float x = clamped(given, -104.0f, 89.0f), n = rint(x * 1.44269504f);
  PRECISE float r = x - n * LN2_HIGH - n * LN2_LOW, r2 = r * r;
  PRECISE float tail =
      (1.0f / 24.0f + r * (1.0f / 120.0f)) + r2 * (1.0f / 720.0f + r * (1.0f / 5040.0f));
  PRECISE float series = 1.0f + (r + r2 * ((0.5f + r * (1.0f / 6.0f)) + r2 * tail));
  int biased = int(n) + 254, first = biased >> 1;
  PRECISE float result = series * as_float(first << 23) * as_float((biased - first) << 23);
  return is_nan(given) ? given : result;
}

float logarithm(float x) {
  bool subnormal = x < 1.17549435e-38f;
  int bits = float_bits(subnormal ? x * 8388608.0f : x);
  int exponent = (bits - 0x3f3504f3) >> 23;
  float m = as_float(bits - (exponent << 23)), n = float(exponent - (subnormal ? 23 : 0));
  PRECISE float s = (m - 1.0f) / (m + 1.0f), s2 = s * s;
  PRECISE float tail =
      s2 * (2.0f / 3.0f + s2 * (2.0f / 5.0f + s2 * (2.0f / 7.0f + s2 * (2.0f / 9.0f))));
  PRECISE float result = n * LN2_HIGH + (2.0f * s + (s * tail + n * LN2_LOW));
  if (is_nan(x) || float_bits(x) == INFINITY_BITS) return x;
  return x > 0.0f ? result : x == 0.0f ? -FLOAT_INFINITY : FLOAT_NAN;
}

float hyperbolic_tangent(float x) {
  PRECISE float x2 = x * x;
  PRECISE float tail =
      -1.0f / 3.0f + x2 * (2.0f / 15.0f + x2 * (-17.0f / 315.0f + x2 * (62.0f / 2835.0f)));
  PRECISE float far = 1.0f - 2.0f / (exponential(2.0f * fabs(x)) + 1.0f), near = x + x * x2 * tail;
  return fabs(x) < 0.25f ? near : with_sign_of(far, x);
}

float error_function(float x) {
  PRECISE float t = 1.0f / (1.0f + 0.3275911f * fabs(x));
  PRECISE float tail = 1.421413741f + t * (-1.453152027f + t * 1.061405429f);
  PRECISE float size =
      1.0f - t * (0.254829592f + t * (-0.284496736f + t * tail)) * exponential(-x * x);
  return with_sign_of(size, x);
}

float angle_of(float y, float x) {
  float low = minimum(fabs(x), fabs(y)), high = maximum(fabs(x), fabs(y));
  PRECISE float ratio = high == 0.0f ? 0.0f : low == high ? 1.0f : low / high;
  bool turned = ratio > 0.414213562f;
  PRECISE float t = turned ? (ratio - 1.0f) / (ratio + 1.0f) : ratio, t2 = t * t;
  PRECISE float tail =
      1.0f / 9.0f - t2 * (1.0f / 11.0f - t2 * (1.0f / 13.0f - t2 * (1.0f / 15.0f)));
  PRECISE float angle =
      t - t * t2 * (1.0f / 3.0f - t2 * (1.0f / 5.0f - t2 * (1.0f / 7.0f - t2 * tail)));
  angle += turned ? 0.785398163f : 0.0f;
  angle = fabs(y) > fabs(x) ? 1.57079633f - angle : angle;
  angle = x < 0.0f ? 3.14159265f - angle : angle;
  return y < 0.0f ? -angle : angle;
}

// GLSL leaves the division of negative integers undefined.
uint magnitude(int a) { return min(uint(a), 0u - uint(a)); }

int divide(int a, int b) {
  uint quotient = b == 0 ? 0u : magnitude(a) / max(magnitude(b), 1u);
  return int((a < 0) != (b < 0) ? 0u - quotient : quotient);
}

int floor_divide(int a, int b) {
  bool inexact = b != 0 && magnitude(a) % max(magnitude(b), 1u) != 0u;
  return divide(a, b) - (inexact && (a < 0) != (b < 0) ? 1 : 0);
}

int saturated_int32(float x) {
  return !is_nan(x) && x >= 2147483648.0f ? 2147483647 : saturated(x, -2147483648.0f, 2147483520.0f);
}

int saturated_uint32(float x) {
  if (is_nan(x)) return 0;
  return x >= 4294967296.0f ? -1 : int(uint(rint(clamp(x, 0.0f, 4294967040.0f))));
}
