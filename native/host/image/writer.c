// Writes a plan image's program: first it measures, then it fills in, and then it has the runtime
// check the result. No constant is read before that check has passed.
#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "armlab/image_writer.h"
#include "host/allocator.h"
#include "host/image/division.h"
#include "runtime/check.h"
#include "runtime/error.h"
#include "runtime/plan.h"

typedef struct {
  const al_plan_description *given;
  al_kernel_choice *choices;  // by step
  al_image *image;
  al_program_view program;
  int64_t end;  // of what has been placed in the image
} writer;

static atomic_uint_least64_t bytes_packed;

static al_status out_of_memory(al_error *error) {
  return al_fail(error, AL_NO_MEMORY, "there is no memory left for the plan");
}

static al_step_kind kind_of(const al_plan_step *step) {
  return step->idle ? AL_STEP_IDLE : step->hook.run ? AL_STEP_HOOK : AL_STEP_KERNEL;
}

// Returns where the bytes start. After too many, the end stays at INT64_MAX.
static int64_t place(writer *out, int64_t bytes, int64_t alignment) {
  const int64_t start = al_advance(out->end, -out->end & (alignment - 1), 1);
  out->end = al_advance(start, bytes, 1);
  return start;
}

static al_section place_section(writer *out, int64_t count, size_t record_bytes) {
  return (al_section){(uint32_t)place(out, count * (int64_t)record_bytes, 8), (int32_t)count};
}

// Places a kernel's al_step with its tables, and its state unless that is a segment.
static void place_step(writer *out, int32_t index, al_image_step *record) {
  const al_kernel_needs *needs = &out->choices[index].needs;
  const int64_t margin = out->given->margin, tables = out->given->steps[index].step.table_bytes;
  record->step = place(out, (int64_t)sizeof(al_step) + tables + margin, 8);
  if (needs->state_bytes && !needs->packed_inputs) {
    record->state = place(out, al_advance(margin, (int64_t)needs->state_bytes, 1), AL_ALIGNMENT);
  }
}

static int32_t count_bands(const al_stream *stream) {
  int32_t bands = 1;
  for (int32_t i = 1; i < stream->turn_count; i++) {
    bands += stream->turns[i].band != stream->turns[i - 1].band;
  }
  return bands;
}

static al_status choose_kernels(writer *out, int64_t *packed_count, al_error *error) {
  for (int32_t i = 0; i < out->given->step_count; i++) {
    const al_plan_step *step = &out->given->steps[i];
    if (kind_of(step) != AL_STEP_KERNEL) continue;
    const al_status status = al_choose_kernel(&step->step, step->isa, &out->choices[i], error);
    if (status) return error->step = i, status;
    *packed_count += out->choices[i].needs.packed_inputs != 0;
  }
  return AL_OK;
}

// Leaves `out->end` after the sections.
static al_status allocate_image(writer *out, int64_t packed_count, al_error *error) {
  const al_plan_description *given = out->given;
  int64_t rings = 0, turns = 0, bands = 0;
  for (int32_t i = 0; i < given->stream_count; i++) {
    const al_stream *stream = &given->streams[i];
    REQUIRE(stream->first_step >= 0 && stream->first_step < stream->end_step &&
                stream->end_step <= given->step_count && stream->turn_count >= 1 &&
                stream->ring_count >= 0 && stream->lanes >= 1 && stream->lanes <= given->threads,
            "a stream needs steps, turns, and a thread for each lane");
    rings += stream->ring_count, turns += stream->turn_count, bands += count_bands(stream);
  }
  al_image header = {.magic = AL_IMAGE_MAGIC, .version = AL_IMAGE_VERSION, .threads = 1};
  out->end = sizeof header;
  header.buffers = place_section(out, given->buffer_count + packed_count, sizeof(al_image_buffer));
  header.steps = place_section(out, given->step_count, sizeof(al_image_step));
  header.streams = place_section(out, given->stream_count, sizeof(al_image_stream));
  header.rings = place_section(out, rings, sizeof(al_ring));
  header.turns = place_section(out, turns, sizeof(al_turn));
  header.band_ends = place_section(out, bands, sizeof(int32_t));
  REQUIRE(out->end <= INT32_MAX, "the plan has too many steps and turns");
  writer measuring = *out;
  for (int32_t i = 0; i < given->step_count; i++) {
    if (kind_of(&given->steps[i]) == AL_STEP_KERNEL) place_step(&measuring, i, &(al_image_step){0});
  }
  header.program_bytes = measuring.end;
  if (!(out->image = al_allocate((size_t)header.program_bytes))) return out_of_memory(error);
  *out->image = header;
  out->program = al_program_of(out->image);
  return AL_OK;
}

// The runtime's view is read-only, and only this file writes through it.
static al_image_step *step_record(writer *out, int32_t index) {
  return (al_image_step *)&out->program.steps[index];
}
static al_image_buffer *buffer_record(writer *out, int32_t index) {
  return (al_image_buffer *)&out->program.buffers[index];
}

static void write_streams(writer *out) {
  for (int32_t i = 0; i < out->given->step_count; i++) step_record(out, i)->stream = -1;
  al_image_stream before = {0};
  for (int32_t i = 0; i < out->given->stream_count; i++) {
    const al_stream *given = &out->given->streams[i];
    al_image_stream record = {
        .first_step = given->first_step,
        .end_step = given->end_step,
        .lanes = given->lanes,
        .first_ring = before.first_ring + before.ring_count,
        .ring_count = given->ring_count,
        .first_turn = before.first_turn + before.turn_count,
        .turn_count = given->turn_count,
        .first_band = before.first_band + before.band_count,
    };
    al_ring *rings = (al_ring *)out->program.rings + record.first_ring;
    al_turn *turns = (al_turn *)out->program.turns + record.first_turn;
    int32_t *band_ends = (int32_t *)out->program.band_ends + record.first_band;
    for (int32_t k = 0; k < given->ring_count; k++) rings[k] = given->rings[k];
    memcpy(turns, given->turns, (size_t)given->turn_count * sizeof *turns);
    for (int32_t k = 1; k <= given->turn_count; k++) {
      if (k == given->turn_count || turns[k].band != turns[k - 1].band)
        band_ends[record.band_count++] = k;
    }
    for (int32_t k = given->first_step; k < given->end_step; k++) {
      step_record(out, k)->stream = i;
      record.waits |= !out->given->steps[k].idle && out->given->steps[k].waits;
    }
    ((al_image_stream *)out->program.streams)[i] = before = record;
  }
}

// A constant stays out of the image until a step is found to read it.
static void use_buffer(writer *out, int32_t index, size_t alignment, bool is_read) {
  if (index < 0 || index >= out->given->buffer_count) return;  // the check will say so
  al_image_buffer *buffer = buffer_record(out, index);
  if ((int32_t)alignment > buffer->alignment) buffer->alignment = (int32_t)alignment;
  if (is_read && buffer->kind == AL_BUFFER_OMITTED) buffer->kind = AL_BUFFER_CONSTANT;
}

static void write_kernel_step(writer *out, int32_t index, int32_t *buffer_count) {
  const al_plan_step *given = &out->given->steps[index];
  const al_kernel_choice *choice = &out->choices[index];
  al_image_step *record = step_record(out, index);
  place_step(out, index, record);
  al_step *step = (al_step *)al_step_at(&out->program, index);
  memcpy(step, &given->step, sizeof *step);
  step->tables = sizeof *step;
  if (step->table_bytes) memcpy(step + 1, al_table_at(&given->step, 0), step->table_bytes);
  record->isa = (int32_t)choice->isa, record->index = choice->index;
  if (choice->needs.packed_inputs) {
    *buffer_record(out, record->packed = (*buffer_count)++) = (al_image_buffer){
        (int64_t)choice->needs.state_bytes, .kind = AL_BUFFER_PACKED, .alignment = AL_ALIGNMENT};
  }
  for (int32_t i = 0; i < step->input_count + step->output_count; i++) {
    const al_operand *operand = al_operand_at(step, i);
    use_buffer(out, operand->buffer, al_dtype_size(operand->dtype),
               !(choice->needs.packed_inputs >> i & 1));
    *(i < step->input_count ? &record->input_rings[i] : &record->output_ring) =
        al_ring_of(&out->program, record->stream, operand);
  }

  record->slices = choice->needs.slices, record->accumulates = choice->needs.accumulates;
  record->row_step = choice->needs.pairs_rows ? 2 : 1;
  record->scratch = given->scratch;
  const int32_t room = given->scratch.threads, threads = out->given->threads;
  if (record->stream < 0) {
    al_divide_work(record, step, room > 0 && room < threads ? room : threads);
  } else {
    record->threads = out->program.streams[record->stream].lanes, record->shares = 1;
  }
  al_image *image = out->image;
  if (record->threads > image->threads) image->threads = record->threads;
  const int64_t scratch = (int64_t)choice->needs.scratch_bytes,
                pitch = al_advance(scratch, -scratch & (AL_ALIGNMENT - 1), 1);
  if (room) use_buffer(out, given->scratch.buffer, AL_ALIGNMENT, true);
  if (!room && pitch > image->scratch_pitch) image->scratch_pitch = pitch;
}

static void write_steps(writer *out) {
  const al_plan_description *given = out->given;
  al_image *image = out->image;
  int32_t buffer_count = given->buffer_count;
  double work = 0;
  image->spans = 2 + image->turns.count;  // the run, and the wait at its end
  for (int32_t i = 0; i < given->step_count; i++) {
    const al_plan_step *step = &given->steps[i];
    al_image_step *record = step_record(out, i);
    record->kind = (int32_t)kind_of(step), record->waits = step->waits, record->packed = -1;
    if (record->kind == AL_STEP_HOOK) {
      record->index = image->hook_count++;
      work += step->hook.work, image->spans += step->hook.spans;
    } else if (record->kind == AL_STEP_KERNEL) {
      write_kernel_step(out, i, &buffer_count);
      work += al_step_work(&step->step);
    }
    image->spans += 2 + (int64_t)record->bands * record->shares;
  }
  image->work = (int64_t)fmin(work, 0x1p62);
}

static void write_program(writer *out) {
  const al_plan_description *given = out->given;
  for (int32_t i = 0; i < given->buffer_count; i++) {
    const bool is_constant = given->constants && given->constants[i];
    *buffer_record(out, i) = (al_image_buffer){
        given->buffer_bytes[i], .kind = is_constant ? AL_BUFFER_OMITTED : AL_BUFFER_VARIABLE};
  }
  write_streams(out);
  write_steps(out);
  for (int32_t i = 0; i < out->image->buffers.count; i++) {
    if (out->image->hook_count) use_buffer(out, i, 0, true);  // a hook may read any of them
    al_image_buffer *buffer = buffer_record(out, i);
    if (al_is_segment(buffer) && buffer->bytes >= 0)
      buffer->offset = place(out, buffer->bytes, AL_ALIGNMENT);
  }
  out->image->bytes = out->end;
}

// The loader rehearses the streams in the plan's memory, before it puts anything there.
static al_status check(writer *out, al_error *error) {
  al_image *image = out->image;
  int64_t rehearsal = 0;
  for (int32_t i = 0; i < image->streams.count; i++) {
    const int64_t bytes = al_rehearsal_bytes(&out->program, i);
    if (bytes > rehearsal) rehearsal = bytes;
  }
  image->memory_bytes = al_plan_bytes(image) > rehearsal ? al_plan_bytes(image) : rehearsal;
  void *memory = al_allocate((size_t)rehearsal);
  if (!memory) return out_of_memory(error);
  const al_status status =
      al_check_image(image, (size_t)image->program_bytes, memory, (size_t)rehearsal, error);
  al_release(memory);
  return status;
}

static al_status write_image(writer *out, al_error *error) {
  int64_t packed_count = 0;
  CHECK(choose_kernels(out, &packed_count, error));
  CHECK(allocate_image(out, packed_count, error));
  write_program(out);
  CHECK(check(out, error));
  for (int32_t i = 0; i < out->given->step_count; i++) {
    const int64_t state = out->program.steps[i].state;
    if (state)
      al_image_prepare_state(out->image, i, out->given->constants, (char *)out->image + state);
  }
  return AL_OK;
}

al_status al_image_write(const al_plan_description *description, al_image **image,
                         al_error *error) {
  REQUIRE(description->step_count >= 0 && description->buffer_count >= 0 &&
              description->stream_count >= 0 && description->margin >= 0,
          "a plan cannot have a negative number of steps or buffers");
  REQUIRE(description->threads >= 1 && description->threads <= AL_MAX_THREADS,
          "threads must be from 1 to %d, not %d", AL_MAX_THREADS, description->threads);
  writer out = {description,
                .choices = al_allocate((size_t)description->step_count * sizeof *out.choices)};
  const al_status status = out.choices ? write_image(&out, error) : out_of_memory(error);
  al_release(out.choices);
  if (status) {
    al_release(out.image);
    return status;
  }
  *image = out.image;
  return AL_OK;
}

void al_image_destroy(al_image *image) { al_release(image); }

void al_image_prepare_state(const al_image *image, int32_t index, const uintptr_t *constants,
                            void *state) {
  const al_program_view program = al_program_of(image);
  const al_step *step = al_step_at(&program, index);
  const void *elements[AL_MAX_INPUTS] = {0};
  for (int32_t i = 0; i < step->input_count; i++) {
    const al_operand *input = &step->inputs[i];
    if (input->constant) elements[i] = (const uint8_t *)constants[input->buffer] + input->offset;
  }
  al_kernel_choice choice;
  al_choose_kernel(step, (al_isa)program.steps[index].isa, &choice, &(al_error){0});
  al_prepare_state(step, &choice, elements, state);
  if (choice.needs.packed_inputs) bytes_packed += choice.needs.state_bytes;
}

uint64_t al_weight_bytes_packed(void) { return bytes_packed; }
