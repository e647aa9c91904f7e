// A group counts one piece of a cell. Where the bins fit, it counts in `tally` and adds that to the
// target once, so that groups seldom wait for each other's atomic additions.
void compute(WITH int x, int y, int z) {
  int own = LOCAL(0), piece = x / GROUP_X, cell_x = piece / PIECES_ACROSS, cell_y = y / PIECES_DOWN;
  int bins = target_ROW(z, cell_y) + cell_x * target_CHANNELS;
  int tallied = target_CHANNELS <= TALLY ? target_CHANNELS : 0;
  for (int k = own; k < tallied; k += GROUP_X) tally[k] = 0;
  group_barrier();
  int top = cell_y * CELL_HEIGHT + y % PIECES_DOWN * PIECE_HEIGHT;
  int bottom = min(top + PIECE_HEIGHT, min((cell_y + 1) * CELL_HEIGHT, source_HEIGHT));
  int left = cell_x * CELL_LENGTH + piece % PIECES_ACROSS * PIECE_LENGTH;
  int right = min(left + PIECE_LENGTH, min((cell_x + 1) * CELL_LENGTH, source_LENGTH));
  for (int i = left + own; i < right; i += GROUP_X) {
    int first = i % source_CHANNELS * BINS;
    for (int row = top; row < bottom; row++) {
      int bin = bin_of(USING source_load(source_ROW(z, row) + i));
      if (bin >= 0 && tallied > 0) shared_add(tally[first + bin], 1);
      else if (bin >= 0) target_add(bins + first + bin, 1);
    }
  }
  group_barrier();
  for (int k = own; k < tallied; k += GROUP_X) {
    if (tally[k] != 0) target_add(bins + k, tally[k]);
  }
}
