// Checks a stream without trusting the compiler that scheduled it.
#include "primitives/kernel.h"
#include "primitives/operands.h"
#include "runtime/check.h"
#include "runtime/error.h"

typedef struct {
  int32_t band, row;
} slot;

// What one step has written so far: into the slots of a ring, or up to a row of a whole tensor.
typedef struct {
  int64_t first_slot, rows;
} progress;

typedef struct {
  const al_program_view *program;
  const al_image_stream *stream;
  progress *written;  // by each of the stream's steps
  slot *slots;
} rehearsal;

al_status al_check_stream(const al_program_view *program, int32_t index, al_error *error) {
  const al_image *image = program->image;
  const al_image_stream *stream = &program->streams[index];
  REQUIRE(stream->first_step >= 0 && stream->first_step < stream->end_step &&
              stream->end_step <= image->steps.count && stream->turn_count >= 1 &&
              stream->lanes >= 1 && stream->lanes <= image->threads,
          "a stream needs steps, turns, and a thread for each lane");
  REQUIRE(al_fits(stream->first_ring, 1, stream->ring_count, image->rings.count) &&
              al_fits(stream->first_turn, 1, stream->turn_count, image->turns.count) &&
              al_fits(stream->first_band, 1, stream->band_count, image->band_ends.count),
          "a stream's tables lie outside the image");
  for (int32_t i = stream->first_step; i < stream->end_step; i++) {
    REQUIRE(program->steps[i].stream == index && program->steps[i].kind != AL_STEP_HOOK,
            "step %d is in two streams, or is no kernel", i);
  }
  for (int32_t i = 0; i < stream->ring_count; i++) {
    const al_ring *ring = &program->rings[stream->first_ring + i];
    const al_image_buffer *buffer = al_variable(program, ring->buffer);
    REQUIRE(
        buffer && ring->rows >= 1 && ring->pitch >= 1 &&
            al_fits(ring->offset, ring->pitch, (int64_t)ring->rows * stream->lanes, buffer->bytes),
        "a ring lies outside its buffer");
  }
  return AL_OK;
}

static const al_ring *output_ring(const al_program_view *program, int32_t step) {
  const al_image_step *record = &program->steps[step];
  const bool has_one = record->kind == AL_STEP_KERNEL && record->output_ring >= 0;
  return has_one ? &program->rings[record->output_ring] : NULL;
}

// What a step's turns count: the rows of its output, or those of the input that it accumulates.
static int32_t height_of(const al_program_view *program, int32_t step) {
  const al_image_step *record = &program->steps[step];
  return record->accumulates ? record->slices : al_height(&al_step_at(program, step)->outputs[0]);
}

static int64_t rows_of(const al_program_view *program, int32_t step) {
  return (int64_t)al_step_at(program, step)->outputs[0].shape[0] * height_of(program, step);
}

// Its sums must last from one of its turns to the next.
static bool keeps_its_scratch(const al_program_view *program, const al_image_stream *stream,
                              int32_t step) {
  const al_scratch *own = &program->steps[step].scratch;
  for (int32_t i = stream->first_step; i < stream->end_step; i++) {
    const al_scratch *other = &program->steps[i].scratch;
    if (i == step || program->steps[i].kind != AL_STEP_KERNEL) continue;
    if (!own->threads || !other->threads) {
      if (own->threads == other->threads) return false;
    } else if (own->buffer == other->buffer && own->offset < other->offset + other->pitch &&
               other->offset < own->offset + own->pitch) {
      return false;
    }
  }
  return true;
}

static progress *progress_of(const rehearsal *so_far, int32_t step) {
  return &so_far->written[step - so_far->stream->first_step];
}

static al_status check_turn(const al_program_view *program, const al_image_stream *stream,
                            int32_t index, al_error *error) {
  const al_turn *turn = &program->turns[stream->first_turn + index];
  const int32_t before = index ? turn[-1].band : 0;
  REQUIRE((turn->band == before || (index && turn->band == before + 1)) &&
              turn->band < stream->band_count,
          "turn %d is out of the order of the bands", index);
  const bool is_last = index + 1 == stream->turn_count;
  REQUIRE((!is_last && turn[1].band == turn->band) ||
              (program->band_ends[stream->first_band + turn->band] == index + 1 &&
               is_last == (turn->band + 1 == stream->band_count)),
          "band %d does not end with its last turn", turn->band);
  REQUIRE(turn->step >= stream->first_step && turn->step < stream->end_step &&
              program->steps[turn->step].kind == AL_STEP_KERNEL,
          "turn %d is of no kernel of its stream", index);
  const int32_t height = height_of(program, turn->step);
  REQUIRE(turn->row_begin >= 0 && turn->row_begin < turn->row_end &&
              turn->row_end <= rows_of(program, turn->step) &&
              turn->row_begin / height == (turn->row_end - 1) / height,
          "the rows of turn %d are not in one plane", index);
  return AL_OK;
}

// Each earlier step that writes the ring, or a part of each of its rows, must have left them there.
static al_status check_read(const rehearsal *so_far, const al_turn *turn, int32_t input,
                            al_error *error) {
  const al_program_view *program = so_far->program;
  const al_step *step = al_step_at(program, turn->step);
  const al_ring *ring = &program->rings[program->steps[turn->step].input_rings[input]];
  const int32_t height = height_of(program, turn->step), plane = turn->row_begin / height;
  const int64_t top = (int64_t)plane * al_height(&step->inputs[input]);
  int32_t writers = 0;
  for (int32_t writer = so_far->stream->first_step; writer < turn->step; writer++) {
    if (output_ring(program, writer) != ring) continue;
    writers++;
    const slot *slots = so_far->slots + progress_of(so_far, writer)->first_slot;
    for (int32_t row = turn->row_begin % height; row < turn->row_end - plane * height; row++) {
      al_range window = {row, row + 1};
      if (!program->steps[turn->step].accumulates) window = al_input_window(step, input, window);
      for (int32_t y = window.begin; y < window.end; y++) {
        const slot held = slots[y % ring->rows];
        REQUIRE(held.band == turn->band && held.row == top + y,
                "row %d would read row %d, which is not in its ring", row, y);
      }
    }
  }
  REQUIRE(writers, "no earlier step writes a ring that it reads");
  return AL_OK;
}

static al_status take_turn(const rehearsal *so_far, const al_turn *turn, al_error *error) {
  const al_step *step = al_step_at(so_far->program, turn->step);
  for (int32_t i = 0; i < step->input_count; i++) {
    if (so_far->program->steps[turn->step].input_rings[i] < 0) continue;
    CHECK(check_read(so_far, turn, i, error));
  }
  progress *own = progress_of(so_far, turn->step);
  const al_ring *ring = output_ring(so_far->program, turn->step);
  if (!ring) {
    REQUIRE(own->rows == turn->row_begin, "its turns miss or repeat row %d", turn->row_begin);
    own->rows = turn->row_end;
    return AL_OK;
  }
  REQUIRE(turn->row_end - turn->row_begin <= ring->rows,
          "a turn writes more rows than its ring holds");
  slot *slots = so_far->slots + own->first_slot;
  for (int32_t row = turn->row_begin; row < turn->row_end; row++) {
    slots[row % al_height(&step->outputs[0]) % ring->rows] = (slot){turn->band, row};
  }
  return AL_OK;
}

int64_t al_rehearsal_bytes(const al_program_view *program, int32_t index) {
  const al_image_stream *stream = &program->streams[index];
  int64_t bytes = 0;
  for (int32_t i = stream->first_step; i < stream->end_step; i++) {
    const al_ring *ring = output_ring(program, i);
    bytes = al_advance(bytes, sizeof(progress), 1);
    if (ring && ring->rows > 0) bytes = al_advance(bytes, sizeof(slot), ring->rows);
  }
  return bytes;
}

static rehearsal begin(const al_program_view *program, const al_image_stream *stream,
                       progress *memory) {
  const rehearsal empty = {program, stream, memory,
                           (slot *)(memory + (stream->end_step - stream->first_step))};
  int64_t slots = 0;
  for (int32_t i = stream->first_step; i < stream->end_step; i++) {
    const al_ring *ring = output_ring(program, i);
    *progress_of(&empty, i) = (progress){.first_slot = slots};
    for (int32_t k = 0; ring && k < ring->rows; k++) empty.slots[slots++] = (slot){-1, -1};
  }
  return empty;
}

al_status al_check_turns(const al_program_view *program, int32_t index, void *memory,
                         size_t memory_bytes, al_error *error) {
  if ((uint64_t)al_rehearsal_bytes(program, index) > memory_bytes) {
    return al_fail(error, AL_NO_MEMORY, "the plan's memory is too small to check a stream");
  }
  const al_image_stream *stream = &program->streams[index];
  const rehearsal so_far = begin(program, stream, memory);
  for (int32_t i = 0; i < stream->turn_count; i++) {
    CHECK(check_turn(program, stream, i, error));
    const al_turn *turn = &program->turns[stream->first_turn + i];
    const al_status status = take_turn(&so_far, turn, error);
    if (status) return error->step = turn->step, status;
  }
  for (int32_t i = stream->first_step; i < stream->end_step; i++) {
    if (program->steps[i].kind == AL_STEP_IDLE) continue;
    REQUIRE(output_ring(program, i) || progress_of(&so_far, i)->rows == rows_of(program, i),
            "the turns of step %d stop short of its last row", i);
    REQUIRE(!program->steps[i].accumulates ||
                (!output_ring(program, i) && keeps_its_scratch(program, stream, i)),
            "step %d accumulates, so it needs a whole output and scratch of its own", i);
  }
  return AL_OK;
}
