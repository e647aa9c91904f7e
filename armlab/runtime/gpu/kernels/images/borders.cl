// Reads `source` at positions that may lie outside it.

// The position that a read lands on, or -1 for the border's value.
int landing(WITH int position, int size) {
  if (position >= 0 && position < size) return position;
  if (FILLS != 0) return -1;
  if (REFLECTS == 0) return clamp(position, 0, size - 1);
  int period = max(2 * (size - 1), 1), phase = max(position, -position) % period;
  return min(phase, period - phase);
}

// The row and the column are results of `landing`.
source_type landed_element(WITH int plane, int row, int column, int channel) {
  if ((row | column) < 0) return (channel & 1) == 0 ? OUTSIDE : ODD_OUTSIDE;
  return source_load(source_ROW(plane, row) + column * source_CHANNELS + channel);
}

source_type element_in_row(WITH int plane, int row, int i) {
  int column = FLOOR_DIVIDE(i, source_CHANNELS);
  return landed_element(USING plane, row, landing(USING column, source_WIDTH),
                        i - column * source_CHANNELS);
}

// Elements i to i + 3 of row y: one vector load, except at the border.
source_type4 four_at(WITH int plane, int y, int i) {
  int row = landing(USING y, source_HEIGHT);
  if ((row | i) >= 0 && i + 4 <= source_LENGTH) return source_load4(source_ROW(plane, row) + i);
  return source_type4(element_in_row(USING plane, row, i), element_in_row(USING plane, row, i + 1),
                      element_in_row(USING plane, row, i + 2), element_in_row(USING plane, row, i + 3));
}
