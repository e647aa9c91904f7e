// An image's program, seen as arrays of records.
#pragma once

#include "armlab/image.h"

// A compiler that packs enums, as for bare Arm, would misread a step. An export makes them
// integers.
_Static_assert(sizeof(al_dtype) == 4 && _Alignof(al_step) == 8, "an image has one layout");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "an image is little-endian");

typedef struct {
  const al_image *image;
  const al_image_buffer *buffers;
  const al_image_step *steps;
  const al_image_stream *streams;
  const al_ring *rings;
  const al_turn *turns;
  const int32_t *band_ends;
} al_program_view;

static inline const void *al_image_at(const al_image *image, int64_t offset) {
  return (const uint8_t *)image + offset;
}

static inline al_program_view al_program_of(const al_image *image) {
  return (al_program_view){
      .image = image,
      .buffers = al_image_at(image, image->buffers.offset),
      .steps = al_image_at(image, image->steps.offset),
      .streams = al_image_at(image, image->streams.offset),
      .rings = al_image_at(image, image->rings.offset),
      .turns = al_image_at(image, image->turns.offset),
      .band_ends = al_image_at(image, image->band_ends.offset),
  };
}

static inline const al_step *al_step_at(const al_program_view *program, int32_t index) {
  return al_image_at(program->image, program->steps[index].step);
}

static inline bool al_is_segment(const al_image_buffer *buffer) {
  return buffer->kind == AL_BUFFER_CONSTANT || buffer->kind == AL_BUFFER_PACKED;
}

// Counted through all planes.
static inline int64_t al_rows_of(const al_step *step) {
  return (int64_t)step->outputs[0].shape[0] * step->outputs[0].shape[1];
}

// The inputs, and then the outputs.
static inline const al_operand *al_operand_at(const al_step *step, int32_t number) {
  return number < step->input_count ? &step->inputs[number]
                                    : &step->outputs[number - step->input_count];
}

// Which of the stream's rings the operand lies in, or -1. `stream` is -1 for a step on its own.
static inline int32_t al_ring_of(const al_program_view *program, int32_t stream,
                                 const al_operand *operand) {
  for (int32_t i = 0; stream >= 0 && i < program->streams[stream].ring_count; i++) {
    const int32_t index = program->streams[stream].first_ring + i;
    const al_ring *ring = &program->rings[index];
    if (operand->buffer == ring->buffer && operand->offset >= ring->offset &&
        (uint64_t)operand->offset - (uint64_t)ring->offset < (uint64_t)ring->pitch)
      return index;
  }
  return -1;
}
