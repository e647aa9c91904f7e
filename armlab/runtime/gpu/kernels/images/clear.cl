void compute(WITH int x, int y, int z) {
  if (!IS_PAST_GRID(x, y)) store_in_row(USING z, y, 4 * x, int4(0));
}
