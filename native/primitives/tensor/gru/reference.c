// The GRU's recurrence. Each time step reads the row of values that the one before it wrote. The
// weights are stored by input, so that every inner loop runs along contiguous memory.

#include "primitives/kernel.h"
#include "primitives/operands.h"
#include "primitives/tensor/elementwise/opcodes.h"

// sums += vector * matrix, of which only `columns` of each row's 3 * cells are used.
static void add_product(float *restrict sums, const float *vector, const float *matrix,
                        ptrdiff_t cells, ptrdiff_t columns) {
  for (ptrdiff_t r = 0; r < cells; r++) {
    for (ptrdiff_t c = 0; c < columns; c++) sums[c] += vector[r] * matrix[r * 3 * cells + c];
  }
}

static void advance(bool reset_after, ptrdiff_t cells, const float *weights, const float *shares,
                    const float *before, float *after, float *gates) {
  float *update = gates, *reset = update + cells, *candidate = reset + cells;
  memcpy(gates, weights + 3 * cells * cells, 3 * (size_t)cells * sizeof *gates);
  add_product(gates, before, weights, cells, (reset_after ? 3 : 2) * cells);
  for (ptrdiff_t u = 0; u < 2 * cells; u++)
    gates[u] = al_apply_float(AL_OP_LOGISTIC, gates[u] + shares[u], 0, 0);
  if (reset_after) {
    for (ptrdiff_t u = 0; u < cells; u++) candidate[u] *= reset[u];
  } else {
    for (ptrdiff_t u = 0; u < cells; u++) reset[u] *= before[u];
    add_product(candidate, reset, weights + 2 * cells, cells, cells);
  }
  for (ptrdiff_t u = 0; u < cells; u++) {
    const float proposed = al_tanh(candidate[u] + shares[2 * cells + u]);
    after[u] = (1 - update[u]) * proposed + update[u] * before[u];
  }
}

static al_kernel_needs needs(const al_step *step) {
  return (al_kernel_needs){.scratch_bytes = (size_t)al_channels(&step->inputs[0]) * sizeof(float)};
}

static void run(const al_task *task) {
  const ptrdiff_t cells = al_channels(&task->step->outputs[0]);
  const float *shares = al_row(&task->inputs[0], 0), *before = al_row(&task->inputs[1], 0);
  float *after = al_row(&task->outputs[0], 0);
  for (ptrdiff_t t = 0; t < al_width(&task->step->outputs[0]); t++, after += cells) {
    advance(task->step->gru.reset_after, cells, al_row(&task->inputs[2], 0), shares + 3 * cells * t,
            before, after, task->scratch);
    before = after;
  }
}

const al_kernel al_reference_gru[] = {
    AL_KERNEL("gru_f32", al_is_any_step, needs, NULL, run),
    {0},
};
