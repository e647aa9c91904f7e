// Stands in for the camera of an export that is fed by rows. The frame lies after the memory.
#include <string.h>

#include "model.h"

static void read_rows(void *frame, int first, int count, void *rows) {
  memcpy(rows, (char *)frame + (size_t)first * MODEL_INPUT_0_ROW_BYTES,
         (size_t)count * MODEL_INPUT_0_ROW_BYTES);
}

int model_connect(void *memory) {
  model_set_reader(memory, read_rows, (char *)memory + MODEL_MEMORY_BYTES);
  return 0;
}
