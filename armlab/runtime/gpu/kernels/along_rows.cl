// The entry of lookup, pad and gather. An invocation writes four neighbours in a row, or the fewer
// that end it; y counts rows and z planes. The kernel that stands above says where the `source_row`
// is, and what `one` element and `four` elements are.
void compute(WITH int x, int y, int z) {
  int at = 4 * x, from = source_row(USING y, z), to = z * RESULT_PLANE + y * RESULT_PITCH;
  if (at + 4 > LENGTH) {
    for (int i = at; i < LENGTH; i++) result_store(to + i, one(USING from, i, y, z));
    return;
  }
  int4 elements = four(USING from, at, y, z);
  result_store4(to + at, elements);
}
