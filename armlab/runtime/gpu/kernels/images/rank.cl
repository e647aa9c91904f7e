// Ranks integer keys that are in the order of the values. `places` is as in the stencil.
#if BITS == 32
int4 flip_negatives(int4 bits) { return bits ^ (bits >> 31 & 0x7fffffff); }
int4 keys_of(int4 bits) {
  int4 nans = (INFINITY_BITS - (bits & 0x7fffffff)) >> 31;
  return flip_negatives((bits & ~nans) | (nans & INFINITY_BITS));
}
#define values_of flip_negatives
#else
#define keys_of
#define values_of
#endif

#ifdef GLES
#define ones_where_less(a, b) ivec4(lessThan(a, b))
#else
#define ones_where_less(a, b) select(int4(0), int4(1), (a) < (b))  // Oclgrind gets -(a < b) wrong
#endif

int4 keys_at(WITH int x, int y, int z, int k) {
  return keys_of(four_at(USING z, y + places_load(2 * k), 4 * x + places_load(2 * k + 1)));
}

// One pass that keeps the five lowest keys in order, or with FLIP at -1 the highest. That is enough
// for erosion, dilation and a median of nine.
int4 near_an_end(WITH int x, int y, int z) {
  int4 a = int4(0x7fffffff), b = a, c = a, d = a, e = a;
  for (int k = 0; k < TAPS; k++) {
    int4 key = keys_at(USING x, y, z, k) ^ FLIP;
    if (FROM_END > 0) {
      e = min(e, max(d, key));
      d = min(d, max(c, key));
      c = min(c, max(b, key));
      b = min(b, max(a, key));
    }
    a = min(a, key);
  }
  return (FROM_END == 0 ? a : FROM_END == 1 ? b : FROM_END == 2 ? c : FROM_END == 3 ? d : e) ^ FLIP;
}

// One pass for each bit finds the highest key that has at most INDEX below it, with no array.
int4 bit_by_bit(WITH int x, int y, int z) {
  int4 found = int4(BITS == 32 ? ~0x7fffffff : 0);
  for (int bit = BITS - 1; bit >= 0; bit--) {
    int4 tried = found ^ 1 << bit, below = int4(0);
    for (int k = 0; k < TAPS; k++) below += ones_where_less(keys_at(USING x, y, z, k), tried);
    found ^= ones_where_less(below, int4(INDEX + 1)) << bit;
  }
  return found;
}

void compute(WITH int x, int y, int z) {
  if (IS_PAST_GRID(x, y)) return;
  int4 keys = FROM_END < KEPT ? near_an_end(USING x, y, z) : bit_by_bit(USING x, y, z);
  store_in_row(USING z, y, 4 * x, values_of(keys));
}
