// Copies between any two layouts. An invocation moves four neighbours along the last axis; y is the
// axis before that, and z counts through all the others.
#define ALONG(length, from_stride, to_stride) \
  from += z % length * from_stride;           \
  to += z % length * to_stride;               \
  z /= length;

void compute(WITH int x, int y, int z) {
  int from = y * FROM_1 + 4 * x * FROM_0;
  int to = y * TO_1 + 4 * x * TO_0;
  OUTER_AXES
  int count = min(4, LENGTH_0 - 4 * x);
  if (count < 4) {
    for (int k = 0; k < count; k++) target_store(to + k * TO_0, source_load(from + k * FROM_0));
    return;
  }
#if READS_NEIGHBOURS
  int4 four = source_load4(from);
#else
  int4 four = int4(source_load(from), source_load(from + FROM_0), source_load(from + 2 * FROM_0),
                   source_load(from + 3 * FROM_0));
#endif
#if WRITES_NEIGHBOURS
  target_store4(to, four);
#else
  target_store(to, four.x);
  target_store(to + TO_0, four.y);
  target_store(to + 2 * TO_0, four.z);
  target_store(to + 3 * TO_0, four.w);
#endif
}
