// The LSTM's recurrence. Each time step reads the row of values that the one before it wrote. The
// weights are stored by input, so that every inner loop runs along contiguous memory.

#include "primitives/kernel.h"
#include "primitives/operands.h"
#include "primitives/tensor/elementwise/opcodes.h"

typedef struct {
  const al_lstm *lstm;
  ptrdiff_t cells, hidden, gate_values;
  const float *recurrent, *bias, *peepholes, *gains, *projection, *projection_bias;
} layer;

static layer layer_of(const al_step *step, const float *weights) {
  const al_lstm *lstm = &step->lstm;
  layer made = {.lstm = lstm, .cells = lstm->cells, .recurrent = weights};
  made.hidden = al_channels(&step->outputs[0]) - made.cells;
  made.gate_values = al_channels(&step->inputs[0]);
  made.bias = made.recurrent + made.hidden * made.gate_values;
  made.peepholes = made.bias + made.gate_values;
  made.gains = made.peepholes + (lstm->peepholes ? made.gate_values - made.cells : 0);
  made.projection = made.gains + (lstm->normalized ? made.gate_values : 0);
  made.projection_bias = made.projection + (lstm->projected ? made.cells * made.hidden : 0);
  return made;
}

static float clip(float x, float limit) { return limit > 0 ? al_clamp(x, -limit, limit) : x; }

static void round_to(al_lstm_levels levels, float *values, ptrdiff_t count) {
  for (ptrdiff_t i = 0; levels.step > 0 && i < count; i++) {
    values[i] = al_clamp(rintf(values[i] / levels.step) * levels.step, levels.low, levels.high);
  }
}

// Each function has a loop of its own, which the compiler vectorises.
static void take_sigmoid(float *gate, ptrdiff_t cells) {
  for (ptrdiff_t u = 0; u < cells; u++) gate[u] = al_apply_float(AL_OP_LOGISTIC, gate[u], 0, 0);
}

static void activate(al_lstm_activation activation, float *values, ptrdiff_t cells) {
  if (activation == AL_LSTM_TANH) {
    for (ptrdiff_t u = 0; u < cells; u++) values[u] = al_tanh(values[u]);
    return;
  }
  const bool is_relu = activation == AL_LSTM_RELU || activation == AL_LSTM_RELU6;
  const float most = activation == AL_LSTM_RELU_N1_TO_1 ? 1 : INFINITY;
  const float low = is_relu ? 0 : -most, high = activation == AL_LSTM_RELU6 ? 6 : most;
  for (ptrdiff_t u = 0; u < cells; u++) values[u] = al_clamp(values[u], low, high);
}

// sums += vector * matrix[rows][columns]
static void add_product(float *restrict sums, const float *vector, const float *matrix,
                        ptrdiff_t rows, ptrdiff_t columns) {
  for (ptrdiff_t r = 0; r < rows; r++) {
    for (ptrdiff_t c = 0; c < columns; c++) sums[c] += vector[r] * matrix[r * columns + c];
  }
}

static void normalize(float *gate, const float *gains, ptrdiff_t cells) {
  float sum = 0, squares = 0;
  for (ptrdiff_t u = 0; u < cells; u++) sum += gate[u];
  const float mean = sum / (float)cells;
  for (ptrdiff_t u = 0; u < cells; u++) squares += (gate[u] - mean) * (gate[u] - mean);
  const float inverse = 1 / sqrtf(squares / (float)cells + 1e-8f);
  for (ptrdiff_t u = 0; u < cells; u++) gate[u] = (gate[u] - mean) * inverse * gains[u];
}

// Readies the gate that starts at `gates[start]` for its activation. `cell` is what its peepholes,
// which start at `peepholes[peephole]`, look at; NULL for the cell gate, which has none.
static float *finish_gate(const layer *l, float *gates, ptrdiff_t start, const float *cell,
                          ptrdiff_t peephole) {
  float *gate = gates + start;
  if (cell && l->lstm->peepholes) {
    for (ptrdiff_t u = 0; u < l->cells; u++) gate[u] += l->peepholes[peephole + u] * cell[u];
  }
  if (l->lstm->normalized) {
    round_to(l->lstm->gates[start / l->cells], gate, l->cells);
    normalize(gate, l->gains + start, l->cells);
    for (ptrdiff_t u = 0; u < l->cells; u++) gate[u] += l->bias[start + u];
  }
  return gate;
}

static void round_gates(const layer *l, float *gates) {
  for (ptrdiff_t g = 0; g * l->cells < l->gate_values; g++) {
    round_to(l->lstm->gates[g], gates + g * l->cells, l->cells);
  }
}

static void advance(const layer *l, float *gates, const float *before, float *after) {
  const al_lstm *lstm = l->lstm;
  const ptrdiff_t cells = l->cells, forget_start = lstm->coupled ? 0 : cells;
  const float *old_cell = before + l->hidden;
  float *cell = after + l->hidden;
  for (ptrdiff_t i = 0; !lstm->normalized && i < l->gate_values; i++) gates[i] += l->bias[i];
  round_gates(l, gates);
  add_product(gates, before, l->recurrent, l->hidden, l->gate_values);
  round_gates(l, gates);
  const float *input = lstm->coupled ? NULL : finish_gate(l, gates, 0, old_cell, 0);
  const float *forget = finish_gate(l, gates, forget_start, old_cell, forget_start);
  float *update = finish_gate(l, gates, forget_start + cells, NULL, 0);
  take_sigmoid(gates, forget_start + cells);
  activate(lstm->activation, update, cells);
  for (ptrdiff_t u = 0; u < cells; u++) {
    const float taken = input ? input[u] : 1 - forget[u];
    cell[u] = clip(forget[u] * old_cell[u] + taken * update[u], lstm->cell_clip);
  }
  float *output = finish_gate(l, gates, forget_start + 2 * cells, cell, forget_start + cells);
  take_sigmoid(output, cells);
  float *activated = memcpy(update, cell, (size_t)cells * sizeof *cell);
  activate(lstm->activation, activated, cells);
  for (ptrdiff_t u = 0; u < cells; u++) output[u] *= activated[u];
  round_to(lstm->gated, output, cells);

  memcpy(after, lstm->projected ? l->projection_bias : output, (size_t)l->hidden * sizeof *after);
  if (lstm->projected) {
    add_product(after, output, l->projection, cells, l->hidden);
    for (ptrdiff_t h = 0; h < l->hidden; h++) after[h] = clip(after[h], lstm->projection_clip);
  }
  round_to(lstm->hidden, after, l->hidden);
}

static al_kernel_needs needs(const al_step *step) {
  return (al_kernel_needs){.scratch_bytes = (size_t)al_channels(&step->inputs[0]) * sizeof(float)};
}

static void run(const al_task *task) {
  const layer l = layer_of(task->step, al_row(&task->inputs[2], 0));
  const float *shares = al_row(&task->inputs[0], 0), *before = al_row(&task->inputs[1], 0);
  float *after = al_row(&task->outputs[0], 0), *gates = task->scratch;
  for (ptrdiff_t t = 0; t < al_width(&task->step->outputs[0]); t++) {
    memcpy(gates, shares + t * l.gate_values, (size_t)l.gate_values * sizeof *gates);
    advance(&l, gates, before, after);
    before = after;
    after += l.hidden + l.cells;
  }
}

const al_kernel al_reference_lstm[] = {
    AL_KERNEL("lstm_f32", al_is_any_step, needs, NULL, run),
    {0},
};
