// Turns a description into a plan: checks it, prepares the kernels and divides the work.
#include "runtime/plan.h"

#include <math.h>

#include "host/allocator.h"
#include "host/kernel_state.h"
#include "runtime/error.h"
#include "runtime/stream.h"

enum {
  BYTES_FOR_A_THREAD = 64 << 10,  // less is done before a second thread has joined
  BYTES_IN_A_BAND = 8 << 20,      // bounds how long a cancelled run goes on
  PIECES_FOR_A_THREAD = 3,        // lets a fast core take work from a slow one
  BYTES_IN_A_PIECE = 128 << 10,   // unless the pieces would be smaller than this
  MULTIPLY_ADDS_IN_A_BYTE = 2,
  PIXELS_IN_A_BAND = 64,  // repay the reading of a layer's weights
  FEWEST_PIXELS = 16,     // for which a thread gets rows of its own
};

al_status al_plan_out_of_memory(al_error *error) {
  return al_fail(error, AL_NO_MEMORY, "there is no memory left for the plan");
}

// Of an operand in a ring, only a row has a place of its own.
static al_status check_operand(const al_operand *operand, const al_ring *ring, int32_t lanes,
                               const al_scratch *room, const al_plan_description *description,
                               al_plan *plan, al_error *error) {
  if (operand->buffer < 0 || operand->buffer >= description->buffer_count) {
    return al_fail(error, AL_INVALID, "there is no buffer %d", operand->buffer);
  }
  uint8_t element = (uint8_t)al_dtype_size(operand->dtype);
  __int128 begin = operand->offset, end = begin + element;
  for (int32_t axis = ring ? 2 : 0; axis < operand->rank; axis++) {
    __int128 reach = (__int128)operand->strides[axis] * (operand->shape[axis] - 1);
    *(reach < 0 ? &begin : &end) += reach;
  }
  if (begin < 0 || end > description->buffer_bytes[operand->buffer]) {
    return al_fail(error, AL_INVALID, "an operand lies outside the %lld bytes of buffer %d",
                   (long long)description->buffer_bytes[operand->buffer], operand->buffer);
  }
  if (ring && (begin < ring->offset || end > ring->offset + ring->pitch ||
               operand->strides[1] != ring->pitch)) {
    return al_fail(error, AL_INVALID, "an operand's rows are not those of its ring");
  }
  // Kernels keep pointers in their scratch. In a ring, the row stands for all lanes' slots.
  if (ring) end = ring->offset + (__int128)ring->pitch * ring->rows * lanes;
  if (room->threads && room->buffer == operand->buffer && room->offset < end &&
      begin < room->offset + (__int128)room->pitch * room->threads) {
    return al_fail(error, AL_INVALID, "the step's scratch overlaps one of its operands");
  }
  if (operand->offset % element) {
    return al_fail(error, AL_INVALID, "an operand's offset %lld is no multiple of %d bytes",
                   (long long)operand->offset, element);
  }
  if (element > plan->alignments[operand->buffer]) plan->alignments[operand->buffer] = element;
  return AL_OK;
}

static double operand_bytes(const al_operand *operand) {
  double bytes = (double)al_dtype_size(operand->dtype);
  for (int32_t axis = 0; axis < operand->rank; axis++) bytes *= operand->shape[axis];
  return bytes;
}

// Each band reads all of a layer's weights, so bands of few pixels give way to shares of slices.
static void divide_work(al_prepared_step *prepared, double work, int32_t threads) {
  const al_operand *output = &prepared->step.outputs[0];
  prepared->rows = (int64_t)output->shape[0] * output->shape[1];
  const double rows = ceil((double)prepared->rows / prepared->row_step),
               slices = fmax(1, prepared->slices);
  prepared->threads =
      (int32_t)fmax(1, fmin(fmin(threads, rows * slices), work / BYTES_FOR_A_THREAD));
  const double used = prepared->threads, pixels = (double)prepared->rows * output->shape[2];
  const double balancing =
      used == 1 ? 1 : fmin(PIECES_FOR_A_THREAD, work / used / BYTES_IN_A_PIECE);
  const double pieces = used * floor(fmax(1, fmax(balancing, work / used / BYTES_IN_A_BAND)));
  double bands =
      pixels < used * FEWEST_PIXELS ? 1 : used * fmax(1, floor(pixels / used / PIXELS_IN_A_BAND));
  bands = fmin(fmin(rows, pieces), fmax(bands, ceil(pieces / slices)));
  prepared->bands = (int64_t)bands;
  prepared->shares = (int32_t)fmin(slices, floor(pieces / bands));
}

static al_status reserve_scratch(al_plan *plan, const al_plan_description *description,
                                 const al_prepared_step *prepared, size_t bytes, al_error *error) {
  const al_scratch *room = &prepared->scratch;
  if (!room->threads) {
    const size_t pitch = (bytes + AL_ALIGNMENT - 1) / AL_ALIGNMENT * AL_ALIGNMENT;
    if (pitch > plan->scratch_pitch) plan->scratch_pitch = pitch;
    return AL_OK;
  }
  if (room->buffer < 0 || room->buffer >= description->buffer_count || room->offset < 0 ||
      room->threads < prepared->threads || room->pitch < (int64_t)bytes ||
      (room->offset | room->pitch) % AL_ALIGNMENT ||
      room->offset + (__int128)room->pitch * room->threads >
          description->buffer_bytes[room->buffer]) {
    return al_fail(error, AL_INVALID, "there is no aligned room for %zu bytes of scratch", bytes);
  }
  plan->alignments[room->buffer] = AL_ALIGNMENT;
  return AL_OK;
}

static al_status prepare_step(al_plan *plan, const al_plan_description *description, int32_t index,
                              al_error *error) {
  const al_plan_step *given = &description->steps[index];
  if (given->idle) return AL_OK;
  al_prepared_step *prepared = &plan->steps[index];
  prepared->waits = given->waits;
  if (given->hook.run) {
    prepared->hook = given->hook;
    plan->work += given->hook.work;
    return AL_OK;
  }
  al_copy_step(&prepared->step, &given->step);
  const al_step *step = &prepared->step;
  if (!al_isa_available(given->isa)) {
    return al_fail(error, AL_UNSUPPORTED, "this machine cannot run %s kernels",
                   al_isa_name(given->isa));
  }
  al_kernel_choice choice;
  al_status status = al_choose_kernel(step, given->isa, &choice, error);
  if (status) return status;
  prepared->kernel = al_kernel_at(choice.isa, step->primitive, choice.index);

  const al_stream *stream = prepared->stream ? &prepared->stream->given : NULL;
  double bytes = 0;
  for (int32_t i = 0; i < step->input_count + step->output_count; i++) {
    const al_operand *operand =
        i < step->input_count ? &step->inputs[i] : &step->outputs[i - step->input_count];
    const al_ring *ring = al_ring_of(stream, operand);
    *(i < step->input_count ? &prepared->input_rings[i] : &prepared->output_ring) = ring;
    status = check_operand(operand, ring, stream ? stream->lanes : 0, &given->scratch, description,
                           plan, error);
    if (status) return status;
    bytes += operand_bytes(operand);
  }
  const al_kernel_needs needs = choice.needs;
  const double work = bytes + al_multiply_adds(step) / MULTIPLY_ADDS_IN_A_BYTE;
  prepared->slices = needs.slices;
  prepared->row_step = needs.pairs_rows ? 2 : 1;
  prepared->scratch = given->scratch;
  const int32_t room = given->scratch.threads > 0 ? given->scratch.threads : AL_MAX_THREADS;
  divide_work(prepared, work, room < description->threads ? room : description->threads);
  if (stream) prepared->threads = stream->lanes, prepared->bands = 0, prepared->shares = 1;
  plan->work += work;
  if (prepared->threads > plan->threads) plan->threads = prepared->threads;

  if ((status = reserve_scratch(plan, description, prepared, needs.scratch_bytes, error)))
    return status;
  if (needs.state_bytes) {
    prepared->state = al_state_take(given->keeper, step, &choice, given->constants);
    if (!prepared->state) return al_plan_out_of_memory(error);
  }
  return AL_OK;
}

static al_status fill_plan(al_plan *plan, const al_plan_description *description, al_error *error) {
  plan->steps = al_allocate((size_t)description->step_count * sizeof *plan->steps);
  plan->alignments = al_allocate((size_t)description->buffer_count);
  plan->streams = al_allocate((size_t)description->stream_count * sizeof *plan->streams);
  if (!plan->steps || !plan->alignments || !plan->streams) return al_plan_out_of_memory(error);
  plan->step_count = description->step_count;
  plan->buffer_count = description->buffer_count;
  plan->stream_count = description->stream_count;
  plan->threads = 1;
  for (int32_t i = 0; i < plan->stream_count; i++) {
    plan->streams[i].given = description->streams[i];
    const al_status status = al_claim_steps(plan, description, &plan->streams[i], error);
    if (status) return status;
  }
  for (int32_t i = 0; i < plan->step_count; i++) {
    al_status status = prepare_step(plan, description, i, error);
    if (status) {
      error->step = i;
      return status;
    }
  }
  for (int32_t i = 0; i < plan->stream_count; i++) {
    const al_status status = al_check_turns(plan, &plan->streams[i], error);
    if (status) return status;
  }
  plan->scratch = al_allocate(al_plan_scratch_bytes(plan));
  plan->queues = al_allocate((size_t)plan->threads * sizeof *plan->queues);
  return plan->scratch && plan->queues ? AL_OK : al_plan_out_of_memory(error);
}

al_status al_plan_create(const al_plan_description *description, al_plan **plan, al_error *error) {
  if (description->step_count < 0 || description->buffer_count < 0 ||
      description->stream_count < 0) {
    return al_fail(error, AL_INVALID, "a plan cannot have a negative number of steps or buffers");
  }
  if (description->threads < 1 || description->threads > AL_MAX_THREADS) {
    return al_fail(error, AL_INVALID, "threads must be from 1 to %d, not %d", AL_MAX_THREADS,
                   description->threads);
  }
  al_plan *made = al_allocate(sizeof *made);
  if (!made) return al_plan_out_of_memory(error);
  al_status status = fill_plan(made, description, error);
  if (status) {
    al_plan_destroy(made);
    return status;
  }
  *plan = made;
  return AL_OK;
}

void al_plan_destroy(al_plan *plan) {
  for (int32_t i = 0; i < plan->step_count; i++) al_state_drop(plan->steps[i].state);
  for (int32_t i = 0; i < plan->stream_count; i++) al_release(plan->streams[i].band_ends);
  al_release(plan->streams);
  al_release(plan->steps);
  al_release(plan->alignments);
  al_release(plan->scratch);
  al_release(plan->queues);
  al_release(plan);
}

size_t al_plan_scratch_bytes(const al_plan *plan) {
  return plan->scratch_pitch * (size_t)plan->threads;
}

int64_t al_plan_spans(const al_plan *plan) {
  int64_t spans = 2;  // the run, and the wait at its end
  for (int32_t i = 0; i < plan->step_count; i++) {
    const al_prepared_step *step = &plan->steps[i];
    spans += 2 + step->bands * step->shares + step->hook.spans;
  }
  for (int32_t i = 0; i < plan->stream_count; i++) spans += plan->streams[i].given.turn_count;
  return spans;
}
