// The second launch of the box mean, which adds the columns' sums and divides.
int4 look_up(WITH int plane, int y, int x) {
  return int4(y, x, 0, 0);
}

int element(WITH int plane, int4 found, int channel) {
  int row = (plane * source_HEIGHT + found.x) * source_LENGTH + channel;
  uint area = uint(DOWN * ACROSS), sum = area >> 1;
  for (int k = 0; k < ACROSS; k++) {
    int column = landing(USING found.y - ACROSS / 2 + k, source_WIDTH);
    sum += uint(column < 0 ? DOWN * OUTSIDE : columns_load(row + column * source_CHANNELS));
  }
  return int(sum / area);
}
