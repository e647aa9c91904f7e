// Random valid rank steps.
#include "primitives/image/rank/mask.h"
#include "tests/steps.h"

static void make_step(test_step *test) {
  const bool full = !one_in(3), large = full && one_in(8);
  const al_dtype dtype = large ? AL_UINT8 : pixel_type();
  const int32_t height = large       ? 17
                         : one_in(3) ? 3
                                     : random_side(),
                width = one_in(3) ? random_side() : height;
  al_table table;
  uint8_t *mask = add_table(test, &table, (size_t)(height * width));
  for (int32_t k = 0; k < height * width; k++) mask[k] = full || one_in(2);
  mask[random_between(0, height * width - 1)] = 200;
  al_rank *rank = &test->step.rank;
  *rank = (al_rank){height, width, table, 0, random_border(dtype)};
  const int32_t last = al_mask_count(&test->step) - 1;
  const int32_t indices[] = {0, last, last / 2, last / 2, random_between(0, last)};
  rank->index = indices[random_between(0, 4)];
  set_window_images(&test->step, dtype, dtype, height * width);
  if (dtype == AL_UINT8 && full && height * width <= 25 && one_in(2))
    set_walked_images(&test->step, dtype);
}

const test_steps rank_test_steps = {.make = make_step};
