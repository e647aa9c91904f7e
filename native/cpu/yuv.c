#include "cpu/yuv.h"

al_range al_yuv_window(const al_step *step, al_range rows) {
  const al_operand *input = &step->inputs[0];
  al_range window = {al_height(input), 0};
  for (int32_t row = rows.begin; row < rows.end; row++) {
    al_yuv_line lines[4];
    const int32_t count = al_lines_in_row(step, row, lines);
    for (int32_t i = 0; i < count; i++) {
      // Y comes first in every packing, and V last.
      const int32_t top = lines[i].y, bottom = top + lines[i].down - 1;
      const int32_t last = al_line_of(step->yuv.input, input, 2, bottom).row;
      if (top < window.begin) window.begin = top;
      if (last >= window.end) window.end = last + 1;
    }
  }
  return window;
}
