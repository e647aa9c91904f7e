// What every image kernel may call.
#define IS_PAST_GRID(x, y) (x >= GRID_X || y >= GRID_Y)

// For a positive divisor. GLSL leaves the division of negative integers undefined.
#define FLOOR_DIVIDE(a, divisor) ((((a) ^ (a) >> 31) / (divisor)) ^ (a) >> 31)

// Stores as many of four neighbours as the row has room for.
void store_in_row(WITH int plane, int y, int i, target_type4 four) {
  int at = target_ROW(plane, y) + i, room = target_LENGTH - i;
  if (room >= 4) {
    target_store4(at, four);
    return;
  }
  for (int k = 0; k < room; k++) {
    target_store(at + k, four.x);
    four = four.yzwx;
  }
}
