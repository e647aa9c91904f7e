// `places` has two numbers for each tap that is not 0: how many rows and elements away it reads.
void compute(WITH int x, int y, int z) {
  if (IS_PAST_GRID(x, y)) return;
  PRECISE source_type4 sum = source_type4(0);
  for (int k = 0; k < TAPS; k++)
    sum += weights_load(k) * four_at(USING z, y + places_load(2 * k), 4 * x + places_load(2 * k + 1));
  store_in_row(USING z, y, 4 * x, finished(USING sum));
}
