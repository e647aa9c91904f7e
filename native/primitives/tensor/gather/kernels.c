// Gathers rows of any type. The output is written in order, with one move for each row.
#include "primitives/loops/tiles.h"
#include "primitives/tensor/gather/indices.h"

static void run_gather(const al_task *task) {
  const ptrdiff_t bytes = al_row_bytes(&task->step->outputs[0]);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    move_run(al_row(&task->outputs[0], y), al_row(&task->inputs[0], al_gathered_row(task, y)),
             bytes);
  }
}

const al_kernel AL_KERNELS(gather)[] = {
    AL_KERNEL("gather", al_is_any_step, NULL, NULL, run_gather),
    {0},
};
