// Checks a stream without trusting the compiler that scheduled it.
#include "runtime/stream.h"

#include <stdlib.h>

#include "host/allocator.h"
#include "primitives/operands.h"
#include "runtime/error.h"

typedef struct {
  int32_t band, row;
} slot;

// What one step has written so far: into the slots of a ring, or up to a row of a whole tensor.
typedef struct {
  slot *slots;
  int64_t rows;
} progress;

static al_status check_ring(const al_plan *plan, const al_ring *ring, int32_t lanes,
                            const int64_t *buffer_bytes, al_error *error) {
  if (ring->buffer < 0 || ring->buffer >= plan->buffer_count || ring->rows < 1 || ring->pitch < 1 ||
      ring->offset < 0 ||
      ring->offset + (__int128)ring->pitch * ring->rows * lanes > buffer_bytes[ring->buffer]) {
    return al_fail(error, AL_INVALID, "a ring lies outside its buffer");
  }
  return AL_OK;
}

const al_ring *al_ring_of(const al_stream *stream, const al_operand *operand) {
  for (int32_t i = 0; stream && i < stream->ring_count; i++) {
    const al_ring *ring = &stream->rings[i];
    if (operand->buffer == ring->buffer && operand->offset >= ring->offset &&
        operand->offset - (__int128)ring->offset < ring->pitch)
      return ring;
  }
  return NULL;
}

static al_status check_turn(const al_plan *plan, const al_stream *stream, int32_t index,
                            al_error *error) {
  const al_turn *turn = &stream->turns[index];
  const int32_t before = index ? turn[-1].band : 0;
  if (turn->band != before && (!index || turn->band != before + 1)) {
    return al_fail(error, AL_INVALID, "turn %d is out of the order of the bands", index);
  }
  if (turn->step < stream->first_step || turn->step >= stream->end_step ||
      !plan->steps[turn->step].kernel) {
    return al_fail(error, AL_INVALID, "turn %d is of no kernel of its stream", index);
  }
  const al_prepared_step *prepared = &plan->steps[turn->step];
  const int32_t height = al_height(&prepared->step.outputs[0]);
  if (turn->row_begin < 0 || turn->row_begin >= turn->row_end || turn->row_end > prepared->rows ||
      turn->row_begin / height != (turn->row_end - 1) / height) {
    return al_fail(error, AL_INVALID, "the rows of turn %d are not in one plane", index);
  }
  return AL_OK;
}

// Each earlier step that writes the ring, or a part of each of its rows, must have left them there.
static al_status check_read(const al_plan *plan, const al_stream *stream, const al_turn *turn,
                            int32_t input, const progress *written, al_error *error) {
  const al_step *step = &plan->steps[turn->step].step;
  const al_ring *ring = plan->steps[turn->step].input_rings[input];
  const int32_t height = al_height(&step->outputs[0]), plane = turn->row_begin / height;
  const int64_t top = (int64_t)plane * al_height(&step->inputs[input]);
  int32_t writers = 0;
  for (int32_t writer = stream->first_step; writer < turn->step; writer++) {
    if (plan->steps[writer].output_ring != ring) continue;
    writers++;
    const slot *slots = written[writer - stream->first_step].slots;
    for (int32_t row = turn->row_begin % height; row < turn->row_end - plane * height; row++) {
      const al_range window = al_input_window(step, input, (al_range){row, row + 1});
      for (int32_t y = window.begin; y < window.end; y++) {
        const slot held = slots[y % ring->rows];
        if (held.band != turn->band || held.row != top + y) {
          return al_fail(error, AL_INVALID, "row %d would read row %d, which is not in its ring",
                         row, y);
        }
      }
    }
  }
  return writers ? AL_OK
                 : al_fail(error, AL_INVALID, "no earlier step writes a ring that it reads");
}

static al_status take_turn(const al_plan *plan, const al_stream *stream, const al_turn *turn,
                           progress *written, al_error *error) {
  const al_prepared_step *prepared = &plan->steps[turn->step];
  for (int32_t i = 0; i < prepared->step.input_count; i++) {
    const al_status status =
        prepared->input_rings[i] ? check_read(plan, stream, turn, i, written, error) : AL_OK;
    if (status) return status;
  }
  progress *own = &written[turn->step - stream->first_step];
  const al_ring *ring = prepared->output_ring;
  if (!ring) {
    if (own->rows != turn->row_begin) {
      return al_fail(error, AL_INVALID, "its turns miss or repeat row %d", turn->row_begin);
    }
    own->rows = turn->row_end;
    return AL_OK;
  }
  if (turn->row_end - turn->row_begin > ring->rows) {
    return al_fail(error, AL_INVALID, "a turn writes more rows than its ring holds");
  }
  for (int32_t row = turn->row_begin; row < turn->row_end; row++) {
    own->slots[row % al_height(&prepared->step.outputs[0]) % ring->rows] = (slot){turn->band, row};
  }
  return AL_OK;
}

static al_status rehearse(const al_plan *plan, const al_stream *stream, progress *written,
                          al_error *error) {
  for (int32_t i = stream->first_step; i < stream->end_step; i++) {
    const al_ring *ring = plan->steps[i].output_ring;
    if (!ring) continue;
    slot *slots = written[i - stream->first_step].slots = malloc((size_t)ring->rows * sizeof(slot));
    if (!slots) return al_plan_out_of_memory(error);
    for (int32_t k = 0; k < ring->rows; k++) slots[k] = (slot){-1, -1};
  }
  for (int32_t i = 0; i < stream->turn_count; i++) {
    al_status status = check_turn(plan, stream, i, error);
    if (status) return status;
    if ((status = take_turn(plan, stream, &stream->turns[i], written, error))) {
      error->step = stream->turns[i].step;
      return status;
    }
  }
  for (int32_t i = stream->first_step; i < stream->end_step; i++) {
    const al_prepared_step *prepared = &plan->steps[i];
    if (!prepared->output_ring && written[i - stream->first_step].rows != prepared->rows) {
      return al_fail(error, AL_INVALID, "the turns of step %d stop short of its last row", i);
    }
  }
  return AL_OK;
}

static al_status find_bands(al_prepared_stream *stream, al_error *error) {
  const al_turn *turns = stream->given.turns;
  const int32_t count = stream->given.turn_count;
  stream->bands = turns[count - 1].band + 1;
  stream->band_ends = al_allocate((size_t)stream->bands * sizeof *stream->band_ends);
  if (!stream->band_ends) return al_plan_out_of_memory(error);
  for (int32_t i = 0; i < count; i++) stream->band_ends[turns[i].band] = i + 1;
  return AL_OK;
}

al_status al_claim_steps(al_plan *plan, const al_plan_description *description,
                         al_prepared_stream *stream, al_error *error) {
  const al_stream *given = &stream->given;
  if (given->first_step < 0 || given->first_step >= given->end_step ||
      given->end_step > plan->step_count || given->turn_count < 1 || given->lanes < 1 ||
      given->lanes > description->threads) {
    return al_fail(error, AL_INVALID, "a stream needs steps, turns, and a thread for each lane");
  }
  for (int32_t i = given->first_step; i < given->end_step; i++) {
    const al_plan_step *step = &description->steps[i];
    if (plan->steps[i].stream || (!step->idle && step->hook.run)) {
      return al_fail(error, AL_INVALID, "step %d is in two streams, or is no kernel", i);
    }
    plan->steps[i].stream = stream;
    stream->waits |= !step->idle && step->waits;
  }
  al_status status = AL_OK;
  for (int32_t i = 0; i < given->ring_count && !status; i++) {
    status = check_ring(plan, &given->rings[i], given->lanes, description->buffer_bytes, error);
  }
  return status;
}

al_status al_check_turns(const al_plan *plan, al_prepared_stream *stream, al_error *error) {
  const size_t steps = (size_t)(stream->given.end_step - stream->given.first_step);
  progress *written = calloc(steps, sizeof *written);
  if (!written) return al_plan_out_of_memory(error);
  const al_status status = rehearse(plan, &stream->given, written, error);
  for (size_t i = 0; i < steps; i++) free(written[i].slots);
  free(written);
  return status ? status : find_bands(stream, error);
}
