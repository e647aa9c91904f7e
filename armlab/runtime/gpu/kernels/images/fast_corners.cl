// FAST's circle is four vectors, each a step further round and with a lane for each quarter. So a
// swizzle turns it by four pixels, and it stays in registers.

// How much brighter than the centre a pixel is, and the three that quarter turns take it to.
int4 quarters(WITH int at, int centre, int right, int down) {
  int first = down * source_PITCH + right, second = right * source_PITCH - down;
  return int4(source_load(at + first), source_load(at + second), source_load(at - first),
              source_load(at - second)) - centre;
}

// Nine in a row are two whole quarters and the pixel after them, or a part of the quarter before,
// one whole quarter, and the rest from the quarter after.
int widest_margin(int4 a, int4 b, int4 c, int4 d) {
  int4 ab = min(a, b), cd = min(c, d), whole = min(ab, cd);
  int4 from_a = min(whole, a.zwxy), from_b = min(min(b, cd), ab.zwxy);
  int4 from_c = min(cd, min(ab, c).zwxy), from_d = min(d, whole.zwxy);
  int4 margins = min(whole.yzwx, max(max(from_a, from_b), max(from_c, from_d)));
  return max(max(margins.x, margins.y), max(margins.z, margins.w));
}

int4 look_up(WITH int plane, int y, int x) {
  int at = source_ROW(plane, y + 3) + x + 3, centre = source_load(at);
  int4 a = quarters(USING at, centre, 0, -3), b = quarters(USING at, centre, 1, -3);
  int4 c = quarters(USING at, centre, 2, -2), d = quarters(USING at, centre, 3, -1);
  return int4(max(widest_margin(a, b, c, d), widest_margin(-a, -b, -c, -d)));
}

int element(WITH int plane, int4 found, int channel) { return found.x > THRESHOLD ? found.x - 1 : 0; }
