// Reduces a part of a window, for LANES neighbouring channels. x counts channels, then parts, then
// the result's pixels; z counts planes. A launch that MERGES reads what the one before it wrote, and
// one that FINISHES has a single part and writes the result.
//
// A lane keeps two integers: the bits of a float sum and of what it lost to rounding, the halves of
// a 64-bit sum, or the greatest key and its place. A key is an integer in the elements' order, which
// FLIP reverses for a minimum.
#define LEAST_KEY (-2147483647 - 1)
#define NAN_KEY 2147483647

#if SUMS && REAL
#define START 0
// Knuth's two-sum: exactly what rounding takes from a + b.
float lost_in_sum(float a, float b) {
  PRECISE float sum = a + b;
  PRECISE float of_b = sum - a;
  PRECISE float lost = (a - (sum - of_b)) + (b - of_b);
  return lost;
}
#define TAKE(k, value, other)                                              \
  extra[k] = float_bits(as_float(extra[k]) + as_float(MERGES * (other)) + \
                        lost_in_sum(as_float(kept[k]), as_float(value)));  \
  kept[k] = float_bits(as_float(kept[k]) + as_float(value));
#elif SUMS
#define START 0
#define TAKE(k, value, other)                   \
  kept[k] = int(uint(kept[k]) + uint(value));   \
  extra[k] += other + (uint(kept[k]) < uint(value) ? 1 : 0);
#else
#define START LEAST_KEY
#define TAKE(k, value, other)                    \
  extra[k] = value > kept[k] ? other : extra[k]; \
  kept[k] = max(kept[k], value);
#endif

#if LANES == 4
#define EACH_LANE(DO) DO(0) DO(1) DO(2) DO(3)
#else
#define EACH_LANE(DO) DO(0)
#endif

#if !MERGES
int taken_as(WITH source_type element) {
#if SUMS && REAL
  return float_bits(element);
#elif SUMS
  return SQUARES != 0 ? element * element : element - INPUT_ZERO;
#elif REAL
  int size = magnitude_bits(element);
  return is_nan(element) ? NAN_KEY : (float_bits(element) < 0 ? -size : size) ^ FLIP;
#else
  return element ^ FLIP;
#endif
}
#endif

#if FINISHES && SUMS && !REAL
// Of an unsigned 64-bit number whose quotient fits 32 bits.
uint quotient(uint low, uint high, uint divisor) {
  if (high == 0u) return low / divisor;
  uint whole = 0u;
  for (int bit = 31; bit >= 0; bit--) {
    high = 2u * high + (low >> bit & 1u);
    if (high >= divisor) high -= divisor, whole += 1u << bit;
  }
  return whole;
}

// Of an unsigned number under 2^63, rounded once.
float nearest_float(uint low, uint high) {
  if (high == 0u) return float(low);
  int shift = highest_bit(high) + 1;
  uint top = (high << (32 - shift)) + (low >> shift) | min(low << (32 - shift), 1u);
  return float(top) * as_float((127 + shift) << 23);
}
#endif

#if FINISHES
result_type finished(WITH int kept, int extra, int count) {
#if SUMS && REAL
  float lost = is_nan(as_float(extra)) ? 0.0f : as_float(extra);  // NaN beside an infinite sum
  return (as_float(kept) + lost) / float(IS_MEAN != 0 ? count : 1);
#elif SUMS
  bool negative = extra < 0;
  uint low = negative ? 0u - uint(kept) : uint(kept);
  uint high = negative ? ~uint(extra) + (kept == 0 ? 1u : 0u) : uint(extra);
  uint divisor = uint(IS_MEAN != 0 ? count : 1);
  if (FACTOR != 0.0f) {
    PRECISE float real = min(nearest_float(low, high) * FACTOR / float(divisor), 131072.0f);
    int whole = int(real) + (real - floor(real) >= 0.5f ? 1 : 0);
    return clamp((negative ? -whole : whole) + OUTPUT_ZERO, LOW, HIGH);
  }
  if (IS_MEAN == 0) return kept;
  uint rounding = ROUNDS != 0 ? divisor >> 1 : 0u;
  uint size = quotient(low + rounding, high + (low + rounding < rounding ? 1u : 0u), divisor);
  return int(negative ? 0u - size : size);
#elif PLACES
  return extra;
#elif REAL
  int key = kept ^ FLIP;
  return kept == NAN_KEY ? FLOAT_NAN : as_float(key < 0 ? -key | LEAST_KEY : key);
#else
  return kept ^ FLIP;
#endif
}
#endif

void compute(WITH int x, int y, int z) {
  int slot = x / (CHANNELS / LANES), channel = x * LANES - slot * CHANNELS;
  int pixel = slot / PARTS, part = slot - pixel * PARTS;
  int row = pixel / RESULT_WIDTH, column = pixel - row * RESULT_WIDTH;
  int top = row * STRIDE_Y - BEFORE_Y, left = column * STRIDE_X - BEFORE_X;
  int width = min(left + SIZE_X, WIDTH) - max(left, 0);
  int count = (min(top + SIZE_Y, HEIGHT) - max(top, 0)) * width;

  int first = part * PART_LENGTH, kept[LANES], extra[LANES];
#define BEGIN(k) kept[k] = START, extra[k] = SUMS != 0 ? 0 : first;
  EACH_LANE(BEGIN)
#if MERGES
  int at = 2 * (((z * PIXELS + pixel) * EARLIER_PARTS + first) * CHANNELS + channel);
  for (int n = min(PART_LENGTH, EARLIER_PARTS - first); n > 0; n--) {
#define MERGE(k) TAKE(k, source_load(at + 2 * k), source_load(at + 2 * k + 1))
    EACH_LANE(MERGE)
    at += 2 * CHANNELS;
  }
#else
  int across = first % width, end = first + min(PART_LENGTH, count - first);
  int start = z * SOURCE_PLANE + (max(top, 0) + first / width) * SOURCE_PITCH +
              max(left, 0) * CHANNELS + channel;
  for (int place = first; place < end; place++) {
#if LANES == 4
    source_type4 four = source_load4(start + across * CHANNELS);
    int4 values = int4(taken_as(USING four.x), taken_as(USING four.y), taken_as(USING four.z),
                       taken_as(USING four.w));
#else
    int4 values = int4(taken_as(USING source_load(start + across * CHANNELS)));
#endif
#define READ(k) TAKE(k, values[k], (SUMS != 0 ? values[k] >> 31 & SIGN_MASK : place))
    EACH_LANE(READ)
    if (++across == width) across = 0, start += SOURCE_PITCH;
  }
#endif

#define FINISHED(k) finished(USING kept[k], extra[k], count)
#if !FINISHES
#define WRITE(k)                                              \
  result_store(2 * (LANES * (z * GRID_X + x) + k), kept[k]); \
  result_store(2 * (LANES * (z * GRID_X + x) + k) + 1, extra[k]);
  EACH_LANE(WRITE)
#else
  int to = z * RESULT_PLANE + row * RESULT_PITCH + ((FIRST_COLUMN + column) * CHANNELS + channel) * WORDS;
#if WORDS == 2
#define WRITE(k) result_store(to + 2 * k, FINISHED(k)); result_store(to + 2 * k + 1, SUMS * extra[k]);
  EACH_LANE(WRITE)
#elif LANES == 4
  result_type4 results = result_type4(FINISHED(0), FINISHED(1), FINISHED(2), FINISHED(3));
  result_store4(to, results);
#else
  result_store(to, FINISHED(0));
#endif
#endif
}
