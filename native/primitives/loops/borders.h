// Borders cost the inner loops nothing. A row outside the image is a pointer to the row that it
// lands on, or to a row of the constant; columns outside are written beside a row in scratch.
#pragma once

#include "primitives/border.h"
#include "primitives/element.h"
#include "primitives/loops/tiles.h"

// The size of the row that stands for a constant border; 0 for the other borders.
static inline size_t constant_row_bytes(const al_operand *image, const al_border *border) {
  if (border->mode != AL_BORDER_CONSTANT) return 0;
  return (size_t)al_row_length(image) * al_dtype_size(image->dtype);
}

static inline void write_constant_row(const al_operand *image, const al_border *border, void *row) {
  if (border->mode != AL_BORDER_CONSTANT) return;
  for (ptrdiff_t x = 0; x < al_row_length(image); x++)
    al_write_element(image->dtype, row, x, border->value);
}

AL_INLINE const void *input_row(const al_task *task, al_border_mode mode, int32_t y,
                                const void *constant_row) {
  const int32_t row = al_border_position(mode, y, al_height(&task->step->inputs[0]));
  return row < 0 ? constant_row : al_row(&task->inputs[0], row);
}

// Writes the pixels `columns`, which lie beside `row`. It has the width and channels of `image`,
// but elements of `size` bytes, and `constant` is one such element.
AL_INLINE void extend_row(void *row, const al_operand *image, al_border_mode mode, al_range columns,
                          const void *constant, ptrdiff_t size) {
  const ptrdiff_t pixel_bytes = al_channels(image) * size;
  uint8_t *bytes = row;
  for (int32_t x = columns.begin; x < columns.end; x++) {
    const int32_t column = al_border_position(mode, x, al_width(image));
    for (ptrdiff_t c = 0; c < pixel_bytes; c += size) {
      const void *element = column < 0 ? constant : bytes + column * pixel_bytes + c;
      memcpy(bytes + x * pixel_bytes + c, element, (size_t)size);
    }
  }
}
