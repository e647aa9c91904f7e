// Positions count in units of 1 / ONE. Elements are seen as bits, as in the resize.
#define ONE (1 << FRACTION_BITS)

#if !MAPPED
// a / b, correctly rounded. A GPU's division may be some last bits off, which could pick another
// pixel, so the remainder of the significands corrects it.
float quotient(float a, float b) {
  int top = magnitude_bits(a), bottom = magnitude_bits(b), exponent = (top >> 23) - (bottom >> 23);
  if (min(top, bottom) < 0x800000 || max(top, bottom) >= INFINITY_BITS || max(exponent, -exponent) > 100)
    return a / b;
  top = (top & 0x7fffff) | 0x800000;
  bottom = (bottom & 0x7fffff) | 0x800000;
  if (top < bottom) {
    top *= 2;
    exponent--;
  }
  int guess = int(float(top) / float(bottom) * 8388608.0f);
  int twice = 2 * int((uint(top) << 23) - uint(guess) * uint(bottom)) + bottom;
  int bits = ((exponent + 126) << 23) + guess + FLOOR_DIVIDE(twice, 2 * bottom);
  return as_float(bits | ((float_bits(a) ^ float_bits(b)) & ~0x7fffffff));
}

float projected(float across, float down, float offset, int y, int x) {
  PRECISE float sum = across * float(x) + (down * float(y) + offset);
  return sum;
}
#endif

#if LENS_STEPS
// Along the axis on which the ray has `own`. `lens` has p for it and for the other axis, and its s.
float through_lens(WITH float own, float other, float4 lens, float focus, float centre) {
  PRECISE float r = own * own + other * other;
  PRECISE float top = 1.0f + r * (LENS0 + r * (LENS1 + r * LENS2));
  PRECISE float bottom = 1.0f + r * (LENS3 + r * (LENS4 + r * LENS5));
  PRECISE float bent = own * quotient(top, bottom) + 2.0f * lens.x * (own * other) +
                       lens.y * (r + 2.0f * (own * own)) + r * (lens.z + r * lens.w);
  PRECISE float position = bent * focus + centre;
  return rint(position * float(LENS_STEPS)) * (1.0f / float(LENS_STEPS));
}
#endif

int in_units(WITH float position, int size) {
  bool clamps = FILLS == 0 && REFLECTS == 0;
  float low = float(clamps ? 0 : -REACH), high = float(clamps ? size - 1 : REACH);
  return int(rint((is_nan(position) ? low : clamp(position, low, high)) * float(ONE)));
}

// The position's row and column.
int4 look_up(WITH int plane, int y, int x) {
#if MAPPED
  float across = map_x_load(map_x_ROW(plane, y) + x), down = map_y_load(map_y_ROW(plane, y) + x);
#elif READS_MATRIX
  float across = projected(matrix_load(0), matrix_load(1), matrix_load(2), y, x);
  float down = projected(matrix_load(3), matrix_load(4), matrix_load(5), y, x);
#else
  float across = projected(M00, M01, M02, y, x), down = projected(M10, M11, M12, y, x);
  if (DIVIDES != 0) {
    float depth = projected(M20, M21, M22, y, x);
    across = quotient(across, depth);
    down = quotient(down, depth);
  }
#endif
#if LENS_STEPS
  float ray = across;
  across = through_lens(USING ray, down, float4(LENS6, LENS7, LENS8, LENS9), LENS12, LENS14);
  down = through_lens(USING down, ray, float4(LENS7, LENS6, LENS10, LENS11), LENS13, LENS15);
#endif
  int nudge = BILINEAR != 0 ? 0 : ONE / 2;
  return int4(in_units(USING down, source_HEIGHT) + nudge, in_units(USING across, source_WIDTH) + nudge, 0, 0);
}

int element(WITH int plane, int4 found, int channel) {
  int y = found.x >> FRACTION_BITS, x = found.y >> FRACTION_BITS;
  int top = landing(USING y, source_HEIGHT), left = landing(USING x, source_WIDTH);
  int corner = landed_element(USING plane, top, left, channel);
  if (BILINEAR == 0) return corner;
  int bottom = landing(USING y + 1, source_HEIGHT), right = landing(USING x + 1, source_WIDTH);
  int4 near = int4(corner, landed_element(USING plane, top, right, channel),
                   landed_element(USING plane, bottom, left, channel),
                   landed_element(USING plane, bottom, right, channel));
  int a = found.y & (ONE - 1), b = found.x & (ONE - 1);
#if BYTES == 4
  PRECISE float4 weights = convert_float4(int4(ONE - a, a, ONE - a, a)) * convert_float4(int4(ONE - b, ONE - b, b, b));
  weights *= 1.0f / float(ONE * ONE);
  PRECISE float sum = 0.0f;
  sum += weights.x * as_float(near.x);
  if (a != 0) sum += weights.y * as_float(near.y);
  if (b != 0) sum += weights.z * as_float(near.z);
  if (a != 0 && b != 0) sum += weights.w * as_float(near.w);
  return float_bits(sum);
#else
  int p = (a * b + ONE / 2) >> FRACTION_BITS;
  int4 terms = near * int4(ONE - a - b + p, a - p, b - p, p);
  return clamp((terms.x + terms.y + terms.z + terms.w + ONE / 2) >> FRACTION_BITS, 0, 255);
#endif
}
