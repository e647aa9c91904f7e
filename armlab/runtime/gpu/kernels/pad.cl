// The position inside [0, size) that `position` shows. For a constant, it is just the nearest.
int shown(WITH int position, int size) {
  int nearest = clamp(position, 0, size - 1);
  if (nearest == position || FOLDS == 0 || size == 1) return nearest;
  int period = 2 * (size - 1 + REPEATS_EDGE);
  int phase = (position < 0 ? -position - REPEATS_EDGE : position) % period;
  return phase < size ? phase : period - phase - REPEATS_EDGE;
}

bool within(int position, int size) { return uint(position) < uint(size); }

int source_row(WITH int y, int z) {
  return z * SOURCE_PLANE + shown(USING y - TOP, HEIGHT) * SOURCE_PITCH;
}

int one(WITH int from, int i, int y, int z) {
  int column = i / RESULT_CHANNELS - LEFT, channel = i % RESULT_CHANNELS - FRONT;
  bool inside = within(y - TOP, HEIGHT) && within(column, WIDTH) && within(channel, CHANNELS);
  if (IS_CONSTANT != 0 && !inside) return (i & 1) == 0 ? EVEN_VALUE : ODD_VALUE;
  return source_load(from + shown(USING column, WIDTH) * CHANNELS + channel);
}

int4 four(WITH int from, int i, int y, int z) {
  int column = i / RESULT_CHANNELS - LEFT, channel = i % RESULT_CHANNELS - FRONT;
  // How many elements from here on are neighbours in the source too.
  int run = (CHANNELS == RESULT_CHANNELS ? WIDTH - column : 1) * CHANNELS - channel;
  if (within(y - TOP, HEIGHT) && within(column, WIDTH) && channel >= 0 && run >= 4)
    return source_load4(from + column * CHANNELS + channel);
  return int4(one(USING from, i, y, z), one(USING from, i + 1, y, z), one(USING from, i + 2, y, z),
              one(USING from, i + 3, y, z));
}
