// The usual answers to which input rows a range of output rows reads.
#include "primitives/border.h"
#include "primitives/descriptor.h"

al_range al_all_rows(const al_step *step, int32_t input, al_range rows) {
  (void)rows;
  return (al_range){0, al_height(&step->inputs[input])};
}

al_range al_same_rows(const al_step *step, int32_t input, al_range rows) {
  return al_height(&step->inputs[input]) == 1 ? (al_range){0, 1} : rows;
}

al_range al_any_row_of_first_input(const al_step *step, int32_t input, al_range rows) {
  return (input == 0 ? al_all_rows : al_same_rows)(step, input, rows);
}

al_range al_rows_reached(al_range reach, al_border_mode mode, int32_t height) {
  if (reach.begin >= 0 && reach.end <= height) return reach;
  al_range window = {height, 0};
  for (int32_t y = reach.begin; y < reach.end; y++) {
    const int32_t row = al_border_position(mode, y, height);
    if (row < 0) continue;
    if (row < window.begin) window.begin = row;
    if (row >= window.end) window.end = row + 1;
  }
  if (window.begin < window.end) return window;
  return reach.begin < 0 ? (al_range){0, 0} : (al_range){height, height};
}

al_range al_rows_around(al_range rows, int32_t size, al_border_mode mode, int32_t height) {
  return al_rows_reached((al_range){rows.begin - size / 2, rows.end + size / 2}, mode, height);
}
