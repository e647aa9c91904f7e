// The bin of an element of `source`, or -1.
#if WHOLE
int bin_of(WITH int value) { return table_load(value); }
#else
// `table` has the edges as signed magnitudes. These compare as the floats do, even on a GPU that
// flushes tiny ones to zero, and put every NaN outside.
int bin_of(WITH int bits) {
  int key = bits < 0 ? -(bits & 0x7fffffff) : bits, low = 0, high = BINS;
  if (key < table_load(low) || key >= table_load(high)) return -1;
  while (high - low > 1) {
    int middle = (low + high) >> 1;
    if (key < table_load(middle)) high = middle;
    else low = middle;
  }
  return low;
}
#endif
