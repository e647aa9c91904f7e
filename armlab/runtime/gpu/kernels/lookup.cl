// Each byte picks an entry of its plane's table.
#define ENTRY(byte) table_load(z * TABLE_PLANE + byte)

int source_row(WITH int y, int z) { return z * SOURCE_PLANE + y * SOURCE_PITCH; }
int one(WITH int from, int i, int y, int z) { return ENTRY(source_load(from + i)); }

int4 four(WITH int from, int i, int y, int z) {
  int4 bytes = source_load4(from + i);
  return int4(ENTRY(bytes.x), ENTRY(bytes.y), ENTRY(bytes.z), ENTRY(bytes.w));
}
