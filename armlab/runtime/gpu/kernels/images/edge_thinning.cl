// Of the pixel's first longest channel: |dx|, |dy|, the length, and -1 if the signs differ or else 1.
int4 gradient_at(WITH int plane, int y, int x) {
  int4 longest = int4(0);
  if ((y | x) < 0 || y >= dx_HEIGHT || x >= dx_WIDTH) return longest;
  for (int i = x * dx_CHANNELS; i < (x + 1) * dx_CHANNELS; i++) {
    int across = dx_load(dx_ROW(plane, y) + i), down = dy_load(dy_ROW(plane, y) + i);
    int a = min(max(across, -across), MAX_GRADIENT), b = min(max(down, -down), MAX_GRADIENT);
    int size = SQUARED != 0 ? a * a + b * b : a + b;
    if (size > longest.z) longest = int4(a, b, size, (across ^ down) >> 31 | 1);
  }
  return longest;
}

int mark_at(WITH int plane, int y, int x) {
  int4 here = gradient_at(USING plane, y, x);
  if (here.z <= LOW) return 0;
  int t = here.x * TAN_22_5 >> 16, down = here.y > t ? 1 : 0;
  int right = down == 0 ? 1 : here.y > t + 2 * here.x ? 0 : here.w;
  int before = gradient_at(USING plane, y - down, x - right).z;
  int after = gradient_at(USING plane, y + down, x + right).z;
  if (here.z <= before || here.z < after || (here.z == after && down * right != 0)) return 0;
  return here.z > HIGH ? STRONG_MARK : WEAK_MARK;
}

int4 look_up(WITH int plane, int y, int x) { return int4(mark_at(USING plane, y, x)); }
int element(WITH int plane, int4 found, int channel) { return found.x; }
