// Blends a pixel's entries in the tables of the four nearest tiles.
float blend(float first, float next, float weight) {
  PRECISE float sum = first * (1.0f - weight) + next * weight;
  return sum;
}

float entry(WITH int plane, int row, int column, int level) {
  int at = tables_ROW(plane, clamp(row, 0, tables_HEIGHT - 1)) + 256 * clamp(column, 0, tables_WIDTH - 1);
  return float(tables_load(at + level));
}

int4 look_up(WITH int plane, int y, int x) {
  PRECISE float down = float(y) * TILES_A_ROW - 0.5f;
  PRECISE float across = float(x) * TILES_A_COLUMN - 0.5f;
  int top = int(floor(down)), left = int(floor(across)), level = source_load(source_ROW(plane, y) + x);
  float weight = across - float(left);
  float upper = blend(entry(USING plane, top, left, level), entry(USING plane, top, left + 1, level), weight);
  float lower = blend(entry(USING plane, top + 1, left, level), entry(USING plane, top + 1, left + 1, level), weight);
  return int4(int(rint(blend(upper, lower, down - float(top)))));
}

int element(WITH int plane, int4 found, int channel) {
  return found.x;
}
