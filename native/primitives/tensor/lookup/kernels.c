// Looks bytes up in a table of 256.
//
// The table stays in vector registers, and each row is shuffled through it from left to right.
#include "primitives/loops/activations.h"

static bool gives_bytes(const al_step *step) { return al_dtype_size(step->outputs[0].dtype) == 1; }

static void run_lookup(const al_task *task) {
  const byte_table table = byte_table_load(al_row(&task->inputs[1], 0));
  const ptrdiff_t length = al_row_length(&task->step->outputs[0]);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const uint8_t *source = al_row(&task->inputs[0], y);
    uint8_t *target = al_row(&task->outputs[0], y);
    look_up_bytes(&table, source, target, length);
  }
}

const al_kernel AL_KERNELS(lookup)[] = {
    AL_KERNEL("lookup_u8", gives_bytes, NULL, NULL, run_lookup),
    {0},
};
