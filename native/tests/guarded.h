// Memory that shows a stray access: it lies against a page that may not be touched, and all the
// bytes around its rows are canaries.
#pragma once

#include "primitives/kernel.h"

// As a float this is NaN, so a result that depends on unwritten scratch is wrong.
enum { CANARY = 0xff };

typedef struct {
  uint8_t *mapping, *bytes;
  size_t mapped, size;
} guarded;

// The block ends where a guard page begins, or begins where one ends, as near as `alignment`
// allows.
guarded guarded_allocate(size_t size, size_t alignment, bool guard_after);
void guarded_free(guarded block);
bool guarded_is_intact(guarded block);

// The rows of one plane, with a random pitch that may be negative. Some planes have a guard page
// beside every row.
typedef struct {
  guarded block;
  al_rows rows;
  int32_t row_count;
  size_t row_bytes;
} plane;

plane plane_allocate(int32_t row_count, size_t row_bytes, size_t element_size);
// Whether the rows, and the bytes between and around them, are all canaries.
bool plane_is_blank(const plane *image);
