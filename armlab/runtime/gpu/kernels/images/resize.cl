// `first` and `weights` have the table of the rows, then that of the columns. The sums run in the
// CPU's order, whose inner loop goes down unless the image grows taller.
// Elements are seen as bits, so that picking one leaves it untouched.
#if BYTES == 4
#define real_of(bits) as_float(bits)
#define bits_of(real) float_bits(real)
#else
#define real_of(bits) float(bits)
int bits_of(float real) {
  PRECISE float raised = real + 0.5f;
  return clamp(int(floor(raised)), 0, 255);
}
#endif

// The first row and column that the pixel reads, and where the weights of each begin.
int4 look_up(WITH int plane, int y, int x) {
  return int4(first_load(y), first_load(target_HEIGHT + x), y * DOWN, target_HEIGHT * DOWN + x * ACROSS);
}

int element_at(WITH int plane, int y, int x, int channel) {
  return landed_element(USING plane, landing(USING y, source_HEIGHT), landing(USING x, source_WIDTH), channel);
}

// Of two taps on each axis, in the fixed point of resize/definition.h.
int blend_bytes(WITH int plane, int4 found, int channel) {
  int down = int(rint(min(weights_load(found.z + 1), 1.0f) * 32768.0f));
  int along = int(rint(min(weights_load(found.w + 1), 1.0f) * 32768.0f));
  int total = 0;
  for (int i = 0; i < 2; i++) {
    int left = element_at(USING plane, found.x + i, found.y, channel);
    int right = element_at(USING plane, found.x + i, found.y + 1, channel);
    total += ((left * (32768 - along) + right * along + 128) >> 8) * (i == 0 ? 32768 - down : down);
  }
  return (total + (1 << 21)) >> 22;
}

int element(WITH int plane, int4 found, int channel) {
  if (DOWN == 1 && ACROSS == 1) return element_at(USING plane, found.x, found.y, channel);
  if (BYTES == 1 && DOWN == 2 && ACROSS == 2) return blend_bytes(USING plane, found, channel);
  bool grows = target_HEIGHT > source_HEIGHT;
  PRECISE float outer = 0.0f;
  for (int i = 0; i < (grows ? DOWN : ACROSS); i++) {
    PRECISE float inner = 0.0f;
    for (int k = 0; k < (grows ? ACROSS : DOWN); k++) {
      float weight = weights_load((grows ? found.w : found.z) + k);
      int bits = element_at(USING plane, found.x + (grows ? i : k), found.y + (grows ? k : i), channel);
      if (weight != 0.0f) inner += weight * real_of(bits);
    }
    float weight = weights_load((grows ? found.z : found.w) + i);
    if (weight != 0.0f) outer += weight * inner;
  }
  return bits_of(outer);
}
