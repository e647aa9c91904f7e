// The sum of two quantised int8 tensors, in one pass over their rows.
#include "simd/cortex_m.h"

static void run(const al_task *task) {
  const al_elementwise *program = &task->step->elementwise;
  const int32_t length = (int32_t)al_row_length(&task->step->outputs[0]);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    add_rows(al_row(&task->inputs[0], y), al_row(&task->inputs[1], y), al_row(&task->outputs[0], y),
             length, &program->input_affines[0], &program->input_affines[1],
             &program->output_affine);
  }
}

const al_kernel AL_EXPORTED(add_i8) = {.run = run};
