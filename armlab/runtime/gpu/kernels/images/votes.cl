// An invocation sums the weights of one channel of one cell, in the CPU's order.
void compute(WITH int x, int y, int z) {
  if (IS_PAST_GRID(x, y)) return;
  int bins = target_ROW(z, y) + x * BINS, cell = x / source_CHANNELS;
  int left = cell * CELL_LENGTH + x % source_CHANNELS;
  int right = min((cell + 1) * CELL_LENGTH, source_LENGTH);
  for (int row = y * CELL_HEIGHT; row < min((y + 1) * CELL_HEIGHT, source_HEIGHT); row++) {
    for (int i = left; i < right; i += source_CHANNELS) {
      int bin = bin_of(USING source_load(source_ROW(z, row) + i));
      if (bin >= 0) target_store(bins + bin, target_load(bins + bin) + votes_load(votes_ROW(z, row) + i));
    }
  }
}
