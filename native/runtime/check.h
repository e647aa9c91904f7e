// Checks an image without trusting the compiler that wrote it. It needs no kernel to be runnable.
#pragma once

#include "runtime/program.h"

// `image_bytes` must cover the program. `memory` is aligned room for rehearsing the streams.
al_status al_check_image(const al_image *image, size_t image_bytes, void *memory,
                         size_t memory_bytes, al_error *error);

// Before the steps are checked: that the stream's steps, rings and turns exist.
al_status al_check_stream(const al_program_view *program, int32_t stream, al_error *error);

// Afterwards: rehearses the turns, and refuses them unless each finds its rows in the rings, and
// each row of every other output is written exactly once.
al_status al_check_turns(const al_program_view *program, int32_t stream, void *memory,
                         size_t memory_bytes, al_error *error);
int64_t al_rehearsal_bytes(const al_program_view *program, int32_t stream);

// `start + size * count`, which sticks at the ends of its type in place of overflowing.
static inline int64_t al_advance(int64_t start, int64_t size, int64_t count) {
  int64_t length, end;
  if (__builtin_mul_overflow(size, count, &length) || __builtin_add_overflow(start, length, &end))
    return (size < 0) != (count < 0) ? INT64_MIN : INT64_MAX;
  return end;
}

// Whether that many items from `start` lie in the first `bytes`, which is less than INT64_MAX.
static inline bool al_fits(int64_t start, int64_t size, int64_t count, int64_t bytes) {
  return start >= 0 && size >= 0 && count >= 0 && al_advance(start, size, count) <= bytes;
}

// The buffer, if there is such a one and a run may write to it.
static inline const al_image_buffer *al_variable(const al_program_view *program, int32_t buffer) {
  const bool exists = buffer >= 0 && buffer < program->image->buffers.count;
  return exists && program->buffers[buffer].kind == AL_BUFFER_VARIABLE ? &program->buffers[buffer]
                                                                       : NULL;
}
