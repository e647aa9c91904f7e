// A transposed convolution, without multiplying the zeros between its inputs.
//
// The outputs that lie a whole number of spacings apart are a phase. They meet the inputs with the
// same few taps, so each phase is an ordinary convolution, whose outputs are scattered.
#include "cpu/kernels/convolution/panels.h"

// The state is one of these for each phase, and then the state of each one's product.
typedef struct {
  al_step step;
  scatter down, across;
  ptrdiff_t weights_offset;  // bytes to its first tap
  size_t state_offset;
} phase;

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

static phase phase_of(const al_step *step, int32_t number) {
  const int32_t columns = step->convolution.horizontal.spacing;
  phase part = {.step = *step,
                .down = {number / columns, step->convolution.vertical.spacing},
                .across = {number % columns, columns}};
  narrow_axis(&part, &part.step.convolution.vertical, 1, part.down);
  narrow_axis(&part, &part.step.convolution.horizontal, 2, part.across);
  al_operand *weights = &part.step.inputs[AL_WEIGHTS];
  if (weights->constant)
    weights->constant = (const uint8_t *)weights->constant + part.weights_offset;
  return part;
}

al_kernel_needs AL_OWN(transposed_needs)(const al_step *step) {
  al_kernel_needs all = {0};
  reserve(&all.state_bytes, (size_t)phase_count(step) * sizeof(phase));
  for (int32_t i = 0; i < phase_count(step); i++) {
    const phase part = phase_of(step, i);
    const al_kernel_needs needs = AL_OWN(product_needs)(&part.step);
    reserve(&all.state_bytes, needs.state_bytes);
    if (needs.scratch_bytes > all.scratch_bytes) all.scratch_bytes = needs.scratch_bytes;
    all.slices = needs.slices;
  }
  return all;
}

void AL_OWN(transposed_prepare)(const al_step *step, void *state) {
  size_t used = 0;
  reserve(&used, (size_t)phase_count(step) * sizeof(phase));
  for (int32_t i = 0; i < phase_count(step); i++) {
    phase *part = (phase *)state + i;
    *part = phase_of(step, i);
    part->state_offset = reserve(&used, AL_OWN(product_needs)(&part->step).state_bytes);
    AL_OWN(product_prepare)(&part->step, at(state, part->state_offset));
  }
}

void AL_OWN(transposed_run)(const al_task *task) {
  const phase *phases = task->state;
  for (const phase *part = phases; part < phases + phase_count(task->step); part++) {
    al_task own = *task;
    own.step = &part->step;
    own.state = at(task->state, part->state_offset);
    own.inputs[AL_WEIGHTS].base += part->weights_offset;
    own.rows = (al_range){outputs_before(part->down, task->rows.begin),
                          outputs_before(part->down, task->rows.end)};
    if (own.rows.begin < own.rows.end) AL_OWN(product_scatter)(&own, part->down, part->across);
  }
  AL_OWN(product_finish)(task, at(task->state, phases->state_offset));
}
