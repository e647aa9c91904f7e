// A group writes a stretch of one row. It first sums down each column that the stretch reads, into
// `columns`, so no image of partial sums passes through memory. `weights` has the vertical taps,
// then the horizontal ones.
void compute(WITH int x, int y, int z) {
  int own = 4 * LOCAL(0), reach = (ACROSS >> 1) * source_CHANNELS, start = 4 * x - own;
  int needed = min(4 * GROUP_X, source_LENGTH - start + 3 & ~3) + 2 * reach;
  for (int i = own; i < needed; i += 4 * GROUP_X) {
    PRECISE source_type4 sum = source_type4(0);
    for (int k = 0; k < DOWN; k++) {
      source_type weight = weights_load(k);
      if (weight != source_type(0)) sum += weight * four_at(USING z, y + k - (DOWN >> 1), start - reach + i);
    }
    columns[i] = sum.x;
    columns[i + 1] = sum.y;
    columns[i + 2] = sum.z;
    columns[i + 3] = sum.w;
  }
  group_barrier();
  if (x < GRID_X) {
    PRECISE source_type4 sum = source_type4(0);
    for (int k = 0; k < ACROSS; k++) {
      source_type weight = weights_load(DOWN + k);
      int i = own + k * source_CHANNELS;
      if (weight != source_type(0))
        sum += weight * source_type4(columns[i], columns[i + 1], columns[i + 2], columns[i + 3]);
    }
    store_in_row(USING z, y, 4 * x, finished(USING sum));
  }
}
