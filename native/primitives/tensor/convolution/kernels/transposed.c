// A transposed convolution, without multiplying the zeros between its inputs.
//
// The outputs that lie an integral number of spacings apart are a phase. They meet the inputs with
// the same few taps, so each phase is an ordinary convolution, whose outputs are scattered.
#include "primitives/tensor/convolution/kernels/panels.h"

typedef struct {
  al_step step;
  scatter down, across;
  ptrdiff_t weights_offset;  // bytes to its first tap
} phase;

// The state is an offset for each phase, at which the state of its product lies.
static int32_t phase_count(const al_step *step) {
  return step->convolution.vertical.spacing * step->convolution.horizontal.spacing;
}

// How many of the outputs `first + i * gap` lie before `end`.
static int32_t outputs_before(scatter outputs, int32_t end) {
  return (int32_t)divide_up(end - outputs.first, outputs.gap);
}

// `index` is the axis of the images: 1 or 2.
static void narrow_axis(phase *part, al_convolution_axis *axis, int index, scatter outputs) {
  al_operand *weights = &part->step.inputs[AL_WEIGHTS];
  const int32_t gap = outputs.gap, tap = ((axis->before - outputs.first) % gap + gap) % gap;
  *axis = (al_convolution_axis){1, 1, (axis->before - outputs.first - tap) / gap, 1};
  part->weights_offset += tap * weights->strides[index + 1];
  weights->shape[index + 1] = outputs_before((scatter){tap, gap}, weights->shape[index + 1]);
  weights->strides[index + 1] *= gap;
  part->step.outputs[0].shape[index] = outputs_before(outputs, part->step.outputs[0].shape[index]);
}

static void find_phase(const al_step *step, int32_t number, phase *part) {
  const int32_t columns = step->convolution.horizontal.spacing;
  al_copy_step(&part->step, step);
  part->down = (scatter){number / columns, step->convolution.vertical.spacing};
  part->across = (scatter){number % columns, columns};
  part->weights_offset = 0;
  narrow_axis(part, &part->step.convolution.vertical, 1, part->down);
  narrow_axis(part, &part->step.convolution.horizontal, 2, part->across);
}

static void *state_of_phase(const void *state, int32_t number) {
  return at(state, (size_t)((const uint64_t *)state)[number]);
}

// Writes the offsets, unless `offsets` is NULL.
static al_kernel_needs lay_out(const al_step *step, uint64_t *offsets) {
  al_kernel_needs all = {.packed_inputs = al_packed_filters(step)};
  reserve(&all.state_bytes, (size_t)phase_count(step) * sizeof *offsets);
  for (int32_t i = 0; i < phase_count(step); i++) {
    phase part;
    find_phase(step, i, &part);
    const al_kernel_needs needs = AL_OWN(gemm_needs)(&part.step);
    if (offsets) offsets[i] = all.state_bytes;
    reserve(&all.state_bytes, needs.state_bytes);
    if (needs.scratch_bytes > all.scratch_bytes) all.scratch_bytes = needs.scratch_bytes;
    all.slices = needs.slices;
  }
  return all;
}

al_kernel_needs AL_OWN(transposed_needs)(const al_step *step) { return lay_out(step, NULL); }

void AL_OWN(transposed_prepare)(const al_step *step, void *state) {
  lay_out(step, state);
  for (int32_t i = 0; i < phase_count(step); i++) {
    phase part;
    find_phase(step, i, &part);
    AL_OWN(gemm_prepare)(&part.step, state_of_phase(state, i));
  }
}

void AL_OWN(transposed_pack)(const al_step *step, const al_rows *inputs, void *state) {
  for (int32_t i = 0; i < phase_count(step); i++) {
    phase part;
    find_phase(step, i, &part);
    al_rows own[] = {[AL_WEIGHTS] = inputs[AL_WEIGHTS], [AL_BIAS] = inputs[AL_BIAS]};
    own[AL_WEIGHTS].base += part.weights_offset;
    AL_OWN(gemm_pack)(&part.step, own, state_of_phase(state, i));
  }
}

#if !defined(AL_PLAN_ONLY)

void AL_OWN(transposed_run)(const al_task *task) {
  for (int32_t i = 0; i < phase_count(task->step); i++) {
    phase part;
    find_phase(task->step, i, &part);
    al_task own = *task;
    own.step = &part.step;
    own.state = state_of_phase(task->state, i);
    if (!al_has_constant_filters(task->step)) own.inputs[AL_WEIGHTS].base += part.weights_offset;
    own.rows = (al_range){outputs_before(part.down, task->rows.begin),
                          outputs_before(part.down, task->rows.end)};
    if (own.rows.begin < own.rows.end) AL_OWN(gemm_scatter)(&own, part.down, part.across);
  }
  AL_OWN(gemm_finish)(task, state_of_phase(task->state, 0));
}

#endif
