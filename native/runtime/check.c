#include "runtime/check.h"

#include "runtime/error.h"

static bool is_section(const al_image *image, al_section section, size_t record_bytes) {
  return section.offset % 8 == 0 &&
         al_fits(section.offset, (int64_t)record_bytes, section.count, image->program_bytes);
}

static al_status check_header(const al_image *image, size_t bytes, al_error *error) {
  REQUIRE((uintptr_t)image % AL_ALIGNMENT == 0, "an image must be aligned to %d bytes",
          AL_ALIGNMENT);
  REQUIRE(bytes >= sizeof *image && image->magic == AL_IMAGE_MAGIC, "this is no plan image");
  REQUIRE(image->version == AL_IMAGE_VERSION,
          "the image is of version %u, but this runtime reads version %d; compile it again",
          (unsigned)image->version, AL_IMAGE_VERSION);
  REQUIRE((uint64_t)image->program_bytes <= bytes, "the image is cut short");
  REQUIRE(image->program_bytes <= image->bytes && image->bytes < INT64_MAX &&
              is_section(image, image->buffers, sizeof(al_image_buffer)) &&
              is_section(image, image->steps, sizeof(al_image_step)) &&
              is_section(image, image->streams, sizeof(al_image_stream)) &&
              is_section(image, image->rings, sizeof(al_ring)) &&
              is_section(image, image->turns, sizeof(al_turn)) &&
              is_section(image, image->band_ends, sizeof(int32_t)),
          "a part of the image lies outside it");
  REQUIRE(image->threads >= 1 && image->threads <= AL_MAX_THREADS && image->scratch_pitch >= 0 &&
              image->scratch_pitch % AL_ALIGNMENT == 0,
          "the image's threads or their scratch are out of range");
  return AL_OK;
}

static al_status check_buffer(const al_program_view *program, int32_t index, al_error *error) {
  const al_image_buffer *buffer = &program->buffers[index];
  const uint32_t alignment = (uint32_t)buffer->alignment;
  REQUIRE((uint32_t)buffer->kind <= AL_BUFFER_OMITTED && buffer->bytes >= 0 &&
              buffer->bytes < INT64_MAX && alignment <= AL_ALIGNMENT &&
              !(alignment & (alignment - 1)),
          "buffer %d has no valid kind, size or alignment", index);
  REQUIRE(
      !al_is_segment(buffer) || al_fits(buffer->offset, buffer->bytes, 1, program->image->bytes),
      "buffer %d lies outside the image", index);
  return AL_OK;
}

// Of an operand in a ring, only a row has a place of its own.
static al_status check_place(const al_program_view *program, const al_image_step *record,
                             const al_operand *operand, const al_ring *ring, al_error *error) {
  const al_image_buffer *buffer = &program->buffers[operand->buffer];
  const int32_t element = (int32_t)al_dtype_size(operand->dtype);
  int64_t begin = operand->offset, end = al_advance(begin, element, 1);
  for (int32_t axis = ring ? 2 : 0; axis < operand->rank; axis++) {
    int64_t *side = operand->strides[axis] < 0 ? &begin : &end;
    *side = al_advance(*side, operand->strides[axis], operand->shape[axis] - 1);
  }
  REQUIRE(begin >= 0 && end <= buffer->bytes, "an operand lies outside the %lld bytes of buffer %d",
          (long long)buffer->bytes, operand->buffer);
  if (ring) {
    REQUIRE(begin >= ring->offset && end <= ring->offset + ring->pitch &&
                operand->strides[1] == ring->pitch,
            "an operand's rows are not those of its ring");
    end = ring->offset + ring->pitch * ring->rows * program->streams[record->stream].lanes;
  }
  // Kernels keep pointers in their scratch. In a ring, the row stands for all lanes' slots.
  const al_scratch *room = &record->scratch;
  REQUIRE(!room->threads || room->buffer != operand->buffer || room->offset >= end ||
              begin >= al_advance(room->offset, room->pitch, room->threads),
          "the step's scratch overlaps one of its operands");
  REQUIRE(operand->offset % element == 0 && buffer->alignment >= element,
          "an operand's offset %lld is no multiple of %d bytes", (long long)operand->offset,
          element);
  return AL_OK;
}

static al_status check_operand(const al_program_view *program, int32_t index, int32_t number,
                               uint32_t packed_inputs, al_error *error) {
  const al_image_step *record = &program->steps[index];
  const al_step *step = al_step_at(program, index);
  const al_operand *operand = al_operand_at(step, number);
  const bool is_input = number < step->input_count;
  REQUIRE(operand->buffer >= 0 && operand->buffer < program->image->buffers.count,
          "there is no buffer %d", operand->buffer);
  const int32_t kind = program->buffers[operand->buffer].kind;
  REQUIRE(is_input ? !operand->constant || kind != AL_BUFFER_VARIABLE : kind == AL_BUFFER_VARIABLE,
          "buffer %d cannot be both constant and written", operand->buffer);
  REQUIRE(kind != AL_BUFFER_OMITTED || packed_inputs >> number & 1,
          "the image omits buffer %d, which the step reads", operand->buffer);
  const int32_t ring = is_input ? record->input_rings[number] : record->output_ring;
  REQUIRE(ring == al_ring_of(program, record->stream, operand), "an operand is not in its ring");
  return check_place(program, record, operand, ring < 0 ? NULL : &program->rings[ring], error);
}

static bool has_scratch(const al_program_view *program, const al_image_step *record, size_t bytes) {
  const al_scratch *room = &record->scratch;
  if (!room->threads) return (uint64_t)program->image->scratch_pitch >= bytes;
  const al_image_buffer *buffer = al_variable(program, room->buffer);
  return buffer && buffer->alignment == AL_ALIGNMENT && room->threads >= record->threads &&
         al_fits(room->offset, room->pitch, room->threads, buffer->bytes) &&
         (uint64_t)room->pitch >= bytes && (room->offset | room->pitch) % AL_ALIGNMENT == 0;
}

static bool has_state(const al_program_view *program, const al_image_step *record, size_t bytes) {
  if (record->packed < 0) {
    return record->state % AL_ALIGNMENT == 0 &&
           al_fits(record->state, (int64_t)bytes, 1, program->image->program_bytes);
  }
  if (record->packed >= program->image->buffers.count) return false;
  const al_image_buffer *buffer = &program->buffers[record->packed];
  return buffer->kind == AL_BUFFER_PACKED && buffer->alignment == AL_ALIGNMENT &&
         (uint64_t)buffer->bytes >= bytes;
}

// No piece may be empty, and each thread needs a queue.
static bool is_well_divided(const al_program_view *program, int32_t index, al_kernel_needs needs) {
  const al_image_step *record = &program->steps[index];
  const int32_t slices = needs.slices;
  if (record->accumulates != needs.accumulates ||
      (needs.accumulates && (record->threads != 1 || record->shares != 1)))
    return false;
  if (record->slices != slices || record->threads < 1 || record->threads > program->image->threads)
    return false;
  if (record->stream >= 0)
    return record->threads == program->streams[record->stream].lanes && record->shares == 1;
  return record->row_step >= 1 && record->bands >= 1 && record->shares >= 1 &&
         (int64_t)(record->bands - 1) * record->row_step < al_rows_of(al_step_at(program, index)) &&
         record->shares <= (slices ? slices : 1) &&
         (int64_t)record->bands * record->shares <= AL_MAX_PIECES;
}

static al_status check_kernel_step(const al_program_view *program, int32_t index, al_error *error) {
  const al_image_step *record = &program->steps[index];
  const int64_t bytes = program->image->program_bytes;
  REQUIRE(record->step % _Alignof(al_step) == 0 && al_fits(record->step, sizeof(al_step), 1, bytes),
          "the step lies outside the image");
  const al_step *step = al_step_at(program, index);
  REQUIRE(step->tables % 8 == 0 &&
              al_fits(al_advance(record->step, step->tables, 1), step->table_bytes, 1, bytes),
          "the step's tables lie outside the image");
  REQUIRE((uint32_t)record->isa < AL_ISA_COUNT, "there is no instruction set %d", record->isa);
  al_kernel_choice choice;
  CHECK(al_choose_kernel(step, (al_isa)record->isa, &choice, error));
  REQUIRE((int32_t)choice.isa == record->isa && choice.index == record->index,
          "the image names another kernel than this runtime chooses; compile it again");
  for (int32_t i = 0; i < step->input_count + step->output_count; i++) {
    CHECK(check_operand(program, index, i, choice.needs.packed_inputs, error));
  }
  REQUIRE(is_well_divided(program, index, choice.needs),
          "the step's rows are not divided as its kernel needs");
  REQUIRE(has_scratch(program, record, choice.needs.scratch_bytes),
          "there is no aligned room for %zu bytes of scratch", (size_t)choice.needs.scratch_bytes);
  REQUIRE(has_state(program, record, choice.needs.state_bytes), "the kernel's state is missing");
  return AL_OK;
}

static al_status check_step(const al_program_view *program, int32_t index, al_error *error) {
  const al_image_step *record = &program->steps[index];
  REQUIRE(record->stream < 0 || (record->stream < program->image->streams.count &&
                                 program->streams[record->stream].first_step <= index &&
                                 index < program->streams[record->stream].end_step),
          "the step is not in its stream");
  if (record->kind == AL_STEP_KERNEL) return check_kernel_step(program, index, error);
  REQUIRE(record->kind == AL_STEP_IDLE || (record->kind == AL_STEP_HOOK && record->index >= 0 &&
                                           record->index < program->image->hook_count),
          "the step has neither a kernel nor a hook");
  return AL_OK;
}

al_status al_check_image(const al_image *image, size_t image_bytes, void *memory,
                         size_t memory_bytes, al_error *error) {
  CHECK(check_header(image, image_bytes, error));
  const al_program_view program = al_program_of(image);
  for (int32_t i = 0; i < image->buffers.count; i++) CHECK(check_buffer(&program, i, error));
  for (int32_t i = 0; i < image->streams.count; i++) CHECK(al_check_stream(&program, i, error));
  for (int32_t i = 0; i < image->steps.count; i++) {
    const al_status status = check_step(&program, i, error);
    if (status) return error->step = i, status;
  }
  for (int32_t i = 0; i < image->streams.count; i++) {
    CHECK(al_check_turns(&program, i, memory, memory_bytes, error));
  }
  return AL_OK;
}
