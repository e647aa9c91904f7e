// Copies the row that the indices name. No index can lead outside the source.
int source_row(WITH int y, int z) {
  int row = 0, at = z * INDICES_PLANE + y * INDICES_PITCH;
  for (int axis = 0; axis < AXES; axis++) {
    int size = lengths_load(axis), index = indices_load(at + axis * INDEX_WORDS);
    int high = INDEX_WORDS == 2 ? indices_load(at + 2 * axis + 1) : index >> 31;
    if (high != index >> 31) index = high < 0 ? 0 : size;
    row = row * size + clamp(index < 0 ? index + size : index, 0, size - 1);
  }
  return z * SOURCE_PLANE + row * SOURCE_PITCH;
}

int one(WITH int from, int i, int y, int z) { return source_load(from + i); }
int4 four(WITH int from, int i, int y, int z) { return source_load4(from + i); }
