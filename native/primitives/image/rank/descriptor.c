// The steps that the rank primitive takes, and the rows that they read.
#include "primitives/descriptor.h"
#include "primitives/image/rank/mask.h"

static al_status validate(const al_step *step, al_error *error) {
  const al_rank *rank = &step->rank;
  CHECK(al_check_types(al_is_u8(step) || al_is_f32(step), step, "a rank", error));
  CHECK(al_check_window(step, rank->height, rank->width, &rank->border, error));
  CHECK(al_check_table(step, rank->mask, rank->height * rank->width, 1, "mask", error));
  REQUIRE(rank->index >= 0 && rank->index < al_mask_count(step),
          "a mask of %d pixels has no rank %d", al_mask_count(step), rank->index);
  return AL_OK;
}

static al_range window(const al_step *step, int32_t input, al_range rows) {
  return al_rows_around(rows, step->rank.height, step->rank.border.mode,
                        al_height(&step->inputs[input]));
}

const al_descriptor al_rank_descriptor = {
    .most_inputs = 1,
    .validate = validate,
    .window = window,
    .kernels = {AL_SIMD_KERNELS(rank)},
};
