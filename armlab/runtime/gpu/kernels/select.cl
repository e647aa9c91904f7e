// Takes each word from `a` where its element's condition, the source, is not 0, and else from `b`.
// An input that repeats along an axis has a stride of 0 there.
#define PLACE(plane, pitch, next_pixel, next_channel) \
  z * plane + y * pitch + pixel * next_pixel + channel * next_channel

int source_row(WITH int y, int z) { return 0; }

int one(WITH int from, int i, int y, int z) {
  int element = i / WORDS, word = i - element * WORDS;
  int pixel = element / CHANNELS, channel = element - pixel * CHANNELS;
  bool holds = source_load(PLACE(SOURCE_PLANE, SOURCE_PITCH, SOURCE_PIXEL, SOURCE_CHANNEL)) != 0;
  return holds ? a_load(PLACE(A_PLANE, A_PITCH, A_PIXEL, A_CHANNEL) + word)
               : b_load(PLACE(B_PLANE, B_PITCH, B_PIXEL, B_CHANNEL) + word);
}

int4 four(WITH int from, int i, int y, int z) {
  return int4(one(USING from, i, y, z), one(USING from, i + 1, y, z), one(USING from, i + 2, y, z),
              one(USING from, i + 3, y, z));
}
