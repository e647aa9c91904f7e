// An invocation keeps a tile of sums in registers: four consecutive pixels by a BLOCK of four or
// eight output channels. x counts the blocks of each four pixels, y groups and z planes.
// It reads its block's packed weights in order. Tiles use no shared memory, which on Mali is the
// same cache as the rest.
#define number result_type
#define number4 result_type4

#if QUANTISED
#define CENTRED(value) (value - INPUT_ZERO)
#define ADD(sum, a, b) sum += a * b;
#else
#define CENTRED(value) value
#define ADD(sum, a, b) sum = multiply_add(a, b, sum);
#endif

#if PADDED
#define TAP(outside, zero, value) (outside == 0 ? CENTRED(value) : zero)
#else
#define TAP(outside, zero, value) CENTRED(value)
#endif

// GLES promises only four buffers, so the scales, and then any activation table, follow a constant
// bias in its buffer.
#if SCALES_IN_BIAS
#define SCALES(channel) as_float4(bias_load4(FIRST_SCALE + channel))
#else
#define SCALES(channel) scales_load4(channel)
#endif

#if READS_FOUR
#define FOUR_CHANNELS(at) image_load4(at)
#else
#define FOUR_CHANNELS(at)                                            \
  number4(image_load(at + lanes.x), image_load(at + lanes.y), image_load(at + lanes.z), \
          image_load(at + lanes.w))
#endif
#define READ_ONE(pixel) TAP(outside.pixel, number(0), image_load(at.pixel + c))
#define READ_FOUR(pixel) TAP(outside.pixel, number4(number(0)), FOUR_CHANNELS(at.pixel + c))

// Adds one tap of the four pixels to four channels, each from its own input.
#define ADD_TAP(sum0, sum1, sum2, sum3)                         \
  {                                                             \
    number4 taps = weights_load4(next);                         \
    ADD(sum0, READ_FOUR(x), taps) ADD(sum1, READ_FOUR(y), taps) \
    ADD(sum2, READ_FOUR(z), taps) ADD(sum3, READ_FOUR(w), taps) \
    next += 4;                                                  \
  }

// Adds one input channel of the four pixels to the whole tile.
#define ADD_CHANNEL(p0, p1, p2, p3)                                       \
  {                                                                       \
    number4 low = weights_load4(next), high = weights_load4(next + 4);    \
    ADD(low0, number4(p0), low) ADD(high0, number4(p0), high)             \
    ADD(low1, number4(p1), low) ADD(high1, number4(p1), high)             \
    ADD(low2, number4(p2), low) ADD(high2, number4(p2), high)             \
    ADD(low3, number4(p3), low) ADD(high3, number4(p3), high)             \
    next += 8;                                                            \
  }

// `left` counts the channels from `channel` to the end of its group.
number4 biases(WITH int channel, int left) {
  if (left >= 4) return bias_load4(channel);
  int4 at = channel + min(int4(0, 1, 2, 3), int4(left - 1));
  return number4(bias_load(at.x), bias_load(at.y), bias_load(at.z), bias_load(at.w));
}

void finish(WITH number4 sums, int at, int channel, int left) {
#if QUANTISED
  int4 four = rescaled4(sums, SCALES(channel)) + OUTPUT_ZERO;
  four = clamp(four, int4(LOW), int4(HIGH));
#if ACTIVATES
  int4 entry = (four & 255) + FIRST_ACTIVATION;
  four = int4(bias_load(entry.x), bias_load(entry.y), bias_load(entry.z), bias_load(entry.w));
#endif
#else
  float4 four = clamped4(sums, LOW, HIGH);
#if ACTIVATES
  PRECISE float4 ramp = four * (1.0f / 6.0f) + 0.5f;  // hard swish
  four = clamped4(ramp, 0.0f, 1.0f) * four;
#endif
#endif
  if (WRITES_FOUR != 0 || left >= 4) {
    result_store4(at, four);
    return;
  }
  result_store(at, four.x);
  if (left > 1) result_store(at + 1, four.y);
  if (left > 2) result_store(at + 2, four.z);
}

void compute(WITH int x, int y, int z) {
  int tile = x / BLOCKS, block = x - tile * BLOCKS;
  int channel = y * OUTPUTS + block * BLOCK, left = OUTPUTS - block * BLOCK;
  int4 rows = int4(4 * tile / RESULT_WIDTH), columns = 4 * tile - rows * RESULT_WIDTH;
#define FOLLOW(pixel, previous)                                                  \
  columns.pixel = columns.previous + 1 < RESULT_WIDTH ? columns.previous + 1 : 0; \
  rows.pixel = rows.previous + (columns.pixel == 0 ? 1 : 0);
  FOLLOW(y, x) FOLLOW(z, y) FOLLOW(w, z)

  number4 low0 = biases(USING channel, left), low1 = low0, low2 = low0, low3 = low0;
#if DEPTHWISE && !READS_FOUR
  int4 lanes = (channel + min(int4(0, 1, 2, 3), int4(left - 1))) / MULTIPLIER;
  int c = 0;
#elif DEPTHWISE
  int c = channel;
#endif
#if BLOCK == 8
  number4 high0 = biases(USING channel + 4, left - 4), high1 = high0, high2 = high0, high3 = high0;
#endif

  int first = z * IMAGE_PLANE + y * INPUTS;
  int next = z * WEIGHTS_PLANE + (y * BLOCKS + block) * TAPS_Y * TAPS_X * INPUTS * BLOCK;
  for (int down = 0; down < TAPS_Y; down++) {
    int4 row = rows * STRIDE_Y + (down * DILATION_Y - BEFORE_Y);
    int4 nearest_row = clamp(row, int4(0), int4(HEIGHT - 1));
    int4 start = first + nearest_row * IMAGE_PITCH;
    for (int across = 0; across < TAPS_X; across++) {
      int4 column = columns * STRIDE_X + (across * DILATION_X - BEFORE_X);
      int4 nearest_column = clamp(column, int4(0), int4(WIDTH - 1));
      int4 at = start + nearest_column * IMAGE_PIXEL;
      int4 outside = (row ^ nearest_row) | (column ^ nearest_column);
#if DEPTHWISE
      ADD_TAP(low0, low1, low2, low3)
#if BLOCK == 8
      at += 4;
      ADD_TAP(high0, high1, high2, high3)
#endif
#elif READS_FOUR
      for (int c = 0; c < INPUTS; c += 4) {
        number4 p0 = READ_FOUR(x), p1 = READ_FOUR(y), p2 = READ_FOUR(z), p3 = READ_FOUR(w);
        ADD_CHANNEL(p0.x, p1.x, p2.x, p3.x)
        ADD_CHANNEL(p0.y, p1.y, p2.y, p3.y)
        ADD_CHANNEL(p0.z, p1.z, p2.z, p3.z)
        ADD_CHANNEL(p0.w, p1.w, p2.w, p3.w)
      }
#else
      for (int c = 0; c < INPUTS; c++) {
        number p0 = READ_ONE(x), p1 = READ_ONE(y), p2 = READ_ONE(z), p3 = READ_ONE(w);
        ADD_CHANNEL(p0, p1, p2, p3)
      }
#endif
    }
  }

  // The sums move up a place for each pixel, so that there is one copy of `finish` to compile.
  int4 places = z * RESULT_PLANE + channel + rows * RESULT_PITCH + columns * RESULT_PIXEL;
  for (int count = min(4, PIXELS - 4 * tile); count > 0; count--) {
    finish(USING low0, places.x, channel, left);
    low0 = low1, low1 = low2, low2 = low3;
#if BLOCK == 8
    if (left > 4) finish(USING high0, places.x + 4, channel + 4, left - 4);
    high0 = high1, high1 = high2, high2 = high3;
#endif
    places = places.yzwx;
  }
}
