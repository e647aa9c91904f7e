// What each opcode computes. Every instruction set runs these very operations, so all give the
// same bits. They call nothing but `fmaf`, and branch only to choose a value, so a loop over them
// vectorises.
#pragma once

#include "platform/libc.h"
#include "primitives/tensor/elementwise/definition.h"

#define AL_OPCODE static inline __attribute__((always_inline))

AL_OPCODE uint32_t al_bits_of(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

AL_OPCODE float al_float_of(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

AL_OPCODE float al_clamp(float value, float low, float high) {
  const float raised = low > value ? low : value;
  return high < raised ? high : raised;
}

AL_OPCODE float al_minimum(float a, float b) { return ((a < b) | (a != a)) ? a : b; }
AL_OPCODE float al_maximum(float a, float b) { return ((a > b) | (a != a)) ? a : b; }

// ln 2 in two parts. The first has so few bits that its product with an exponent is exact.
#define AL_LN2_HIGH (355.0f / 512)
#define AL_LN2_LOW ((float)(M_LN2 - 355.0 / 512))

// 2^n e^r, with n whole and r so small that Taylor's series is short. 2^n is applied in two halves,
// each of which is a normal number.
AL_OPCODE float al_exp(float x) {
  const float rounder = 0x1.8p23f;  // adding it leaves a whole number in the low bits
  x = al_clamp(x, -104, 89);
  const float shifted = x * (float)M_LOG2E + rounder, n = shifted - rounder;
  const float r = x - n * AL_LN2_HIGH - n * AL_LN2_LOW, r2 = r * r;
  const float tail = (1.0f / 24 + r * (1.0f / 120)) + r2 * (1.0f / 720 + r * (1.0f / 5040));
  const float series = 1 + (r + r2 * ((0.5f + r * (1.0f / 6)) + r2 * tail));
  const uint32_t biased = al_bits_of(shifted) - al_bits_of(rounder) + 2 * 127, half = biased / 2;
  return series * al_float_of(half << 23) * al_float_of((biased - half) << 23);
}

// With x = 2^n m and m near 1, ln m is 2 atanh((m - 1) / (m + 1)).
AL_OPCODE float al_log(float x) {
  const bool subnormal = x < 0x1p-126f;
  const uint32_t bits = al_bits_of(subnormal ? x * 0x1p23f : x);
  const int32_t exponent = (int32_t)(bits - al_bits_of((float)M_SQRT1_2)) >> 23;
  const float m = al_float_of(bits - ((uint32_t)exponent << 23));
  const float n = (float)exponent - (subnormal ? 23.0f : 0.0f);
  const float s = (m - 1) / (m + 1), s2 = s * s;
  const float tail = s2 * (2.0f / 3 + s2 * (2.0f / 5 + s2 * (2.0f / 7 + s2 * (2.0f / 9))));
  const float result = n * AL_LN2_HIGH + (2 * s + (s * tail + n * AL_LN2_LOW));
  const float special = x == 0 ? -INFINITY : x < 0 ? NAN : x;
  return ((x > 0) & (x < INFINITY)) ? result : special;
}

// Near 0 the exponential's form cancels, so Taylor's series takes over.
AL_OPCODE float al_tanh(float x) {
  const float x2 = x * x;
  const float tail = -1.0f / 3 + x2 * (2.0f / 15 + x2 * (-17.0f / 315 + x2 * (62.0f / 2835)));
  const float far = copysignf(1 - 2 / (al_exp(2 * fabsf(x)) + 1), x);
  return fabsf(x) < 0.25f ? x + x * x2 * tail : far;
}

// The polynomials below are minimax fits, with the highest power first. kernels/sigmoids.h takes
// the same steps in vectors.
static const float al_decay_terms[] = {-0.00829032715f, 0.0418980084f, -0.166676372f,
                                       0.499991477f,    -0.999999702f, 1};
static const float al_erf_above[] = {2.05004244e-6f, 0.000284882175f, 0.00376568781f,
                                     0.052748926f,   0.190408394f,    1.12837911f};
static const float al_erf_below[] = {3.80912279e-5f, 0.0011625489f, 0.0149693573f,
                                     0.114109866f,   0.502077758f,  1};

AL_OPCODE float al_quintic(const float *terms, float x) {
  const float cubic = fmaf(fmaf(fmaf(terms[0], x, terms[1]), x, terms[2]), x, terms[3]);
  return fmaf(fmaf(cubic, x, terms[4]), x, terms[5]);
}

// Adding it leaves a whole number in the low bits, with an exponent's bias.
#define AL_EXPONENT_ROUNDER (0x1.8p23f + 127)
#define AL_LOGISTIC_LOWEST (-89.0f)
#define AL_LOGISTIC_HIGHEST 87.0f

// With e^-x = 2^n e^-r. Unlike `al_exp`, it need not reach the subnormal numbers.
AL_OPCODE float al_logistic(float x) {
  x = al_clamp(x, AL_LOGISTIC_LOWEST, AL_LOGISTIC_HIGHEST);
  const float shifted = fmaf(x, (float)-M_LOG2E, AL_EXPONENT_ROUNDER),
              n = shifted - AL_EXPONENT_ROUNDER;
  const float r = fmaf(n, AL_LN2_LOW, fmaf(n, AL_LN2_HIGH, x));
  return 1 / fmaf(al_quintic(al_decay_terms, r), al_float_of(al_bits_of(shifted) << 23), 1);
}

#define AL_ERF_REACH 4.1f  // where the fit has just passed 1

// x times a ratio of polynomials in its square, with a relative error under 1e-6.
AL_OPCODE float al_erf(float x) {
  x = al_clamp(x, -AL_ERF_REACH, AL_ERF_REACH);
  return al_clamp(al_quintic(al_erf_above, x * x) * x / al_quintic(al_erf_below, x * x), -1, 1);
}

// Folds the point into the first octant, turns that by -pi/4 if it is past pi/8, and unfolds.
AL_OPCODE float al_atan2(float y, float x) {
  const float low = al_minimum(fabsf(x), fabsf(y)), high = al_maximum(fabsf(x), fabsf(y));
  const float ratio = high == 0 ? 0 : low == high ? 1 : low / high;
  const bool turned = ratio > (float)(M_SQRT2 - 1);
  const float t = turned ? (ratio - 1) / (ratio + 1) : ratio, t2 = t * t;
  const float tail = 1.0f / 9 - t2 * (1.0f / 11 - t2 * (1.0f / 13 - t2 * (1.0f / 15)));
  float angle = t - t * t2 * (1.0f / 3 - t2 * (1.0f / 5 - t2 * (1.0f / 7 - t2 * tail)));
  angle += turned ? (float)M_PI_4 : 0.0f;
  angle = fabsf(y) > fabsf(x) ? (float)M_PI_2 - angle : angle;
  angle = x < 0 ? (float)M_PI - angle : angle;
  return y < 0 ? -angle : angle;
}

AL_OPCODE int32_t al_divide(int32_t a, int32_t b) {
  return b == 0 ? 0 : b == -1 ? (int32_t)(0 - (uint32_t)a) : a / b;
}

AL_OPCODE int32_t al_floor_divide(int32_t a, int32_t b) {
  return al_divide(a, b) - (b != 0 && b != -1 && a % b != 0 && (a < 0) != (b < 0));
}

AL_OPCODE float al_hard_swish(float x) { return al_clamp(x * (1.0f / 6) + 0.5f, 0, 1) * x; }

// X(opcode, its result from the registers a, b and c)
#define AL_FLOAT_OPCODES(X)              \
  X(AL_OP_ADD, a + b)                    \
  X(AL_OP_SUBTRACT, a - b)               \
  X(AL_OP_MULTIPLY, (a) * (b))           \
  X(AL_OP_DIVIDE, a / b)                 \
  X(AL_OP_FLOOR_DIVIDE, floorf(a / b))   \
  X(AL_OP_ABS, fabsf(a))                 \
  X(AL_OP_NEGATE, -a)                    \
  X(AL_OP_GREATER, a > b ? 1.0f : 0.0f)  \
  X(AL_OP_EQUAL, a == b ? 1.0f : 0.0f)   \
  X(AL_OP_MINIMUM, al_minimum(a, b))     \
  X(AL_OP_MAXIMUM, al_maximum(a, b))     \
  X(AL_OP_CLAMP, al_clamp(a, b, c))      \
  X(AL_OP_SELECT, a != 0 ? b : c)        \
  X(AL_OP_SQRT, sqrtf(a))                \
  X(AL_OP_FLOOR, floorf(a))              \
  X(AL_OP_TRUNCATE, truncf(a))           \
  X(AL_OP_EXP, al_exp(a))                \
  X(AL_OP_LOG, al_log(a))                \
  X(AL_OP_TANH, al_tanh(a))              \
  X(AL_OP_ERF, al_erf(a))                \
  X(AL_OP_LOGISTIC, al_logistic(a))      \
  X(AL_OP_HARD_SWISH, al_hard_swish(a))  \
  X(AL_OP_PRELU, (a > 0 ? 1.0f : b) * a) \
  X(AL_OP_ATAN2, al_atan2(a, b))

#define AL_INTEGER_OPCODES(X)                             \
  X(AL_OP_ADD, (uint32_t)a + (uint32_t)b)                 \
  X(AL_OP_SUBTRACT, (uint32_t)a - (uint32_t)b)            \
  X(AL_OP_MULTIPLY, (uint32_t)a *(uint32_t)b)             \
  X(AL_OP_DIVIDE, al_divide(a, b))                        \
  X(AL_OP_FLOOR_DIVIDE, al_floor_divide(a, b))            \
  X(AL_OP_ABS, a < 0 ? 0 - (uint32_t)a : (uint32_t)a)     \
  X(AL_OP_NEGATE, 0 - (uint32_t)a)                        \
  X(AL_OP_GREATER, a > b)                                 \
  X(AL_OP_EQUAL, a == b)                                  \
  X(AL_OP_MINIMUM, a < b ? a : b)                         \
  X(AL_OP_MAXIMUM, a > b ? a : b)                         \
  X(AL_OP_CLAMP, (a < b ? b : a) > c ? c : a < b ? b : a) \
  X(AL_OP_SELECT, a ? b : c)                              \
  X(AL_OP_AND, (a) & (b))                                 \
  X(AL_OP_OR, a | b)                                      \
  X(AL_OP_XOR, a ^ b)                                     \
  X(AL_OP_SHIFT_LEFT, (uint32_t)a << (b & 31))            \
  X(AL_OP_SHIFT_RIGHT, a >> (b & 31))

#define AL_RETURN_RESULT(opcode, result) \
  case opcode:                           \
    return result;

AL_OPCODE float al_apply_float(al_opcode opcode, float a, float b, float c) {
  switch (opcode) {
    AL_FLOAT_OPCODES(AL_RETURN_RESULT)
    default:
      return 0;
  }
}

AL_OPCODE int32_t al_apply_integer(al_opcode opcode, int32_t a, int32_t b, int32_t c) {
  switch (opcode) {
    AL_INTEGER_OPCODES(AL_RETURN_RESULT)
    default:
      return 0;
  }
}

static inline bool al_has_opcode(bool is_integer, al_opcode opcode) {
  if ((unsigned)opcode >= AL_OP_COUNT) return false;
  return opcode < AL_OP_SQRT || is_integer == (opcode >= AL_OP_AND);
}
