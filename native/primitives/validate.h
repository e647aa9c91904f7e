// The checks that descriptors share. Each is given a step whose operands are sound.
#pragma once

#include "primitives/operands.h"
#include "runtime/error.h"

// Checks all that a kernel relies on, other than where the operands lie in their buffers.
al_status al_validate_step(const al_step *step, al_error *error);

const char *al_type_name(al_dtype dtype);

// `count` elements from `table` on lie among the step's tables.
al_status al_check_table(const al_step *step, al_table table, int64_t count, int32_t element_bytes,
                         const char *name, al_error *error);

// Every input has the output's length on that axis, or on the first `axes` axes.
al_status al_check_same_length(const al_step *step, int axis, al_error *error);
al_status al_check_leading_axes(const al_step *step, int axes, al_error *error);

// The input has the output's planes, or one plane that serves them all.
al_status al_check_shared_planes(const al_step *step, int input, al_error *error);
// The same, and on each other axis it has the output's length or 1.
al_status al_check_broadcast(const al_step *step, int index, al_error *error);

al_status al_check_types(bool supported, const al_step *step, const char *primitive,
                         al_error *error);
al_status al_check_moved_type(const al_operand *source, const al_step *step, al_error *error);

// Whether an integer operand of 8 or 16 bits can have this quantisation.
al_status al_check_affine(al_affine affine, al_dtype dtype, al_error *error);

// Keeps every position, tap count and byte offset in a filter or resize well inside int32.
enum { MAX_IMAGE_EXTENT = 1 << 26 };
al_status al_check_extent(const al_operand *image, al_error *error);
al_status al_check_border(const al_border *border, al_dtype dtype, al_error *error);

// A centred window with odd sides, over an input of the output's shape.
al_status al_check_window(const al_step *step, int32_t height, int32_t width,
                          const al_border *border, al_error *error);

// At least `fewest` inputs, with the output's planes and sides that float32 counts exactly.
al_status al_check_images(const al_step *step, int32_t fewest, al_error *error);

// Every operand is float32, with one row in a plane. A third input may serve all planes.
al_status al_check_float_matrices(const al_step *step, int32_t inputs, al_error *error);

static inline bool al_is_image(const al_operand *image, al_dtype dtype, int32_t height,
                               int32_t width, int64_t channels) {
  return image->dtype == dtype && al_height(image) == height && al_width(image) == width &&
         al_channels(image) == channels;
}

static inline bool al_is_like(const al_operand *image, al_dtype dtype, const al_operand *other) {
  return al_is_image(image, dtype, al_height(other), al_width(other), al_channels(other));
}

static inline bool al_is_uint8_or_float32(const al_operand *image) {
  return image->dtype == AL_UINT8 || image->dtype == AL_FLOAT32;
}
