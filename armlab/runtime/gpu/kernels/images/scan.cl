// The first launch sums down each column of the target, and the second along each row, in place.
#if WHOLE
#define plus(a, b) int(uint(a) + uint(b))
#else
#define plus(a, b) ((a) + (b))
#endif

void compute(WITH int x, int y, int z) {
  if (IS_PAST_GRID(x, y)) return;
  PRECISE target_type sum = target_type(0);
  if (ALONG == 0) {
    for (int row = 0; row < target_HEIGHT; row++) {
      if (row > 0 && x >= source_CHANNELS)
        sum = plus(sum, source_load(source_ROW(z, row - 1) + x - source_CHANNELS));
      target_store(target_ROW(z, row) + x, sum);
    }
    return;
  }
  int at = target_ROW(z, x / target_CHANNELS + 1) + x % target_CHANNELS;
  for (int column = 1; column < target_WIDTH; column++) {
    at += target_CHANNELS;
    sum = plus(sum, target_load(at));
    target_store(at, sum);
  }
}
