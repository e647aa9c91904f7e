// The first launch of the box mean: the sum of the window's column at each element.
void compute(WITH int x, int y, int z) {
  if (IS_PAST_GRID(x, y)) return;
  int sum = 0;
  for (int k = 0; k < DOWN; k++)
    sum += element_in_row(USING z, landing(USING y - DOWN / 2 + k, source_HEIGHT), x);
  target_store((z * source_HEIGHT + y) * source_LENGTH + x, sum);
}
