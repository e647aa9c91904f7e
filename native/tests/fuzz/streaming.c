#include "primitives/kernel.h"
#include "primitives/operands.h"
#include "tests/fuzz/draft.h"
#include "tests/fuzz/edits.h"
#include "tests/random.h"

// Moves the operand into a new ring, and returns the step that copies between the two.
static al_plan_step ring_for(draft *plan, al_operand *operand, bool is_input) {
  const int64_t size = (int64_t)al_dtype_size(operand->dtype);
  const al_operand whole = *operand;
  pack_operand(operand);
  operand->strides[1] += size * random_between(0, 3);
  operand->offset = 0;
  operand->buffer = plan->description.buffer_count++;
  plan->rings[plan->stream.ring_count++] = (al_ring){operand->buffer, 1, 0, operand->strides[1]};
  return (al_plan_step){.step = {AL_PRIMITIVE_COPY, 1, 1, .inputs = {is_input ? whole : *operand},
                                 .outputs = {is_input ? *operand : whole}}};
}

static void add_turn(draft *plan, al_turn turn, al_ring *written) {
  const int32_t rows = turn.row_end - turn.row_begin;
  if (rows < 1 || plan->stream.turn_count == MAX_TURNS) return;
  plan->turns[plan->stream.turn_count++] = turn;
  if (written && rows > written->rows) written->rows = rows;
}

// Step i fills ring i for `inputs[i]`. The subject follows them, and then perhaps the last copy.
static void schedule(draft *plan, const int32_t *inputs, int32_t count) {
  const al_step *step = plan->subject;
  const bool empties = plan->stream.ring_count > count;
  const int32_t height = al_height(&step->outputs[0]), most = random_between(1, 4);
  for (int32_t plane = 0, band = 0; plane < step->outputs[0].shape[0]; plane++) {
    for (int32_t y = 0; y < height; y += most, band += one_in(3)) {
      const al_range rows = {y, y + most < height ? y + most : height};
      for (int32_t i = 0; i < count; i++) {
        const al_range window = al_input_window(step, inputs[i], rows);
        const int32_t top = plane * al_height(&step->inputs[inputs[i]]);
        add_turn(plan, (al_turn){i, band, top + window.begin, top + window.end}, &plan->rings[i]);
      }
      al_turn turn = {count, band, plane * height + rows.begin, plane * height + rows.end};
      add_turn(plan, turn, empties ? &plan->rings[count] : NULL);
      turn.step++;
      if (empties) add_turn(plan, turn, NULL);
    }
  }
}

void stream_draft(draft *plan, uint8_t ringed) {
  al_plan_step subject = plan->steps[0];
  al_copy_step(&subject.step, &plan->steps[0].step);
  int32_t inputs[AL_MAX_INPUTS], count = 0;
  for (int32_t i = 0; i < subject.step.input_count; i++) {
    if (!(ringed >> i & 1)) continue;
    plan->steps[count] = ring_for(plan, &subject.step.inputs[i], true);
    inputs[count++] = i;
  }
  const bool empties = ringed >> AL_MAX_INPUTS & 1;
  if (empties) plan->steps[count + 1] = ring_for(plan, &subject.step.outputs[0], false);
  plan->steps[count] = subject;
  al_copy_step(&plan->steps[count].step, &subject.step);
  plan->subject = &plan->steps[count].step;

  al_stream *stream = &plan->stream;
  stream->end_step = plan->description.step_count = count + 1 + empties;
  stream->lanes = plan->description.threads;
  stream->rings = plan->rings, stream->turns = plan->turns;
  plan->description.streams = stream, plan->description.stream_count = 1;
  schedule(plan, inputs, count);
  for (const al_ring *ring = plan->rings; ring < plan->rings + stream->ring_count; ring++) {
    plan->buffer_bytes[ring->buffer] = ring->pitch * ring->rows * stream->lanes;
  }
}
