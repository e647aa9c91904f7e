// The shapes and types of a step's operands, and its tables, as validation and every back end see
// them.
#pragma once

#include "armlab/primitives.h"
#include "platform/libc.h"

static inline const void *al_table_at(const al_step *step, al_table table) {
  return (const void *)((uintptr_t)step + (uintptr_t)step->tables + table);
}

// The copy shares the original's tables.
static inline void al_copy_step(al_step *copy, const al_step *step) {
  *copy = *step;
  copy->tables = (intptr_t)((uintptr_t)al_table_at(step, 0) - (uintptr_t)copy);
}

static inline int32_t al_height(const al_operand *image) { return image->shape[1]; }
static inline int32_t al_width(const al_operand *image) { return image->shape[2]; }
static inline int32_t al_channels(const al_operand *image) { return image->shape[3]; }

// Elements in a row.
static inline ptrdiff_t al_row_length(const al_operand *image) {
  return (ptrdiff_t)al_width(image) * al_channels(image);
}

static inline ptrdiff_t al_row_bytes(const al_operand *image) {
  return al_row_length(image) * (ptrdiff_t)al_dtype_size(image->dtype);
}

static inline bool al_is_float(al_dtype dtype) {
  return dtype == AL_FLOAT16 || dtype == AL_FLOAT32;
}

static inline bool al_same_shape(const al_operand *a, const al_operand *b) {
  return a->shape[0] == b->shape[0] && al_height(a) == al_height(b) && al_width(a) == al_width(b) &&
         al_channels(a) == al_channels(b);
}

// Whether an input repeats along an axis.
static inline bool al_broadcasts(const al_step *step) {
  for (int i = 0; i < step->input_count; i++) {
    if (!al_same_shape(&step->inputs[i], &step->outputs[0])) return true;
  }
  return false;
}

// Which element of its row an input gives to element `x` of the output's row.
static inline ptrdiff_t al_broadcast_index(const al_step *step, int index, ptrdiff_t x) {
  const al_operand *input = &step->inputs[index];
  if (al_row_length(input) == al_row_length(&step->outputs[0])) return x;
  const int32_t channels = al_channels(&step->outputs[0]);
  return x / channels % al_width(input) * al_channels(input) + x % al_channels(input);
}

static inline bool al_converts(const al_step *step, al_dtype from, al_dtype to) {
  return step->inputs[0].dtype == from && step->outputs[0].dtype == to;
}

static inline bool al_is_any_step(const al_step *step) {
  (void)step;
  return true;
}
static inline bool al_is_u8(const al_step *step) { return al_converts(step, AL_UINT8, AL_UINT8); }
static inline bool al_is_u8_i16(const al_step *step) {
  return al_converts(step, AL_UINT8, AL_INT16);
}
static inline bool al_is_f32(const al_step *step) {
  return al_converts(step, AL_FLOAT32, AL_FLOAT32);
}
static inline bool al_is_u8_or_f32(const al_step *step) {
  return al_is_u8(step) || al_is_f32(step);
}
