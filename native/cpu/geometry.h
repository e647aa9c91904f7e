// The shapes, types and borders of a step's images, as validation and every back end see them.
#pragma once

#include "armlab/primitives.h"

static inline int32_t al_height(const al_operand *image) { return image->shape[1]; }
static inline int32_t al_width(const al_operand *image) { return image->shape[2]; }
static inline int32_t al_channels(const al_operand *image) { return image->shape[3]; }

// Elements in a row.
static inline ptrdiff_t al_row_length(const al_operand *image) {
  return (ptrdiff_t)al_width(image) * al_channels(image);
}

static inline bool al_is_float(al_dtype dtype) {
  return dtype == AL_FLOAT16 || dtype == AL_FLOAT32;
}

static inline bool al_same_shape(const al_operand *a, const al_operand *b) {
  return a->shape[0] == b->shape[0] && al_height(a) == al_height(b) && al_width(a) == al_width(b) &&
         al_channels(a) == al_channels(b);
}

// Whether an input of an elementwise step repeats along an axis.
static inline bool al_broadcasts(const al_step *step) {
  for (int i = 0; i < step->input_count; i++) {
    if (!al_same_shape(&step->inputs[i], &step->outputs[0])) return true;
  }
  return false;
}

// Whether an elementwise step has float32 registers and no quantised operand.
static inline bool al_is_plain_program(const al_step *step) {
  for (int i = 0; i < step->input_count; i++) {
    if (step->elementwise.input_affines[i].factor != 0) return false;
  }
  return !step->elementwise.is_integer && step->elementwise.output_affine.factor == 0;
}

static inline bool al_is_conversion(const al_step *step) {
  return step->elementwise.instruction_count == 0 && al_is_plain_program(step);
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

// The position inside [0, size) that a read at `position` lands on, or -1 for the border's value.
static inline int32_t al_border_position(al_border_mode mode, int32_t position, int32_t size) {
  if (position >= 0 && position < size) return position;
  if (mode == AL_BORDER_CONSTANT) return -1;
  if (mode == AL_BORDER_REPLICATE || size == 1) return position < 0 ? 0 : size - 1;
  const int32_t period = 2 * (size - 1);
  const int32_t phase = (position < 0 ? -position : position) % period;
  return phase < size ? phase : period - phase;
}

// Resampling along a row costs more than across rows, so it is done where there are fewer rows.
static inline bool al_resizes_vertically_first(const al_step *step) {
  return al_height(&step->outputs[0]) <= al_height(&step->inputs[0]);
}

// Whether a resize only picks pixels, with no arithmetic.
static inline bool al_resize_picks(const al_step *step) {
  return step->resize.vertical.taps == 1 && step->resize.horizontal.taps == 1;
}

// The channels of all the inputs of a mix.
static inline int32_t al_mixed_channels(const al_step *step) {
  int32_t channels = 0;
  for (int32_t i = 0; i < step->input_count; i++) channels += al_channels(&step->inputs[i]);
  return channels;
}

static inline int32_t al_mask_count(const al_rank *rank) {
  int32_t count = 0;
  for (int32_t k = 0; k < rank->height * rank->width; k++) count += rank->mask[k] != 0;
  return count;
}
