// Which int8 poolings a microcontroller's kernel takes.
#include "primitives/tensor/reduce/cortex_m/pooling.h"

enum { MOST_SUMMED = 1 << 22 };  // bytes, whose sum less their zero points then fits an int32

static bool is_pooling(const al_step *step) {
  const al_reduce *reduce = &step->reduce;
  const bool keeps_scale = reduce->reduction == AL_REDUCE_MEAN || reduce->factor != 0;
  const bool is_short = (int64_t)reduce->height * reduce->width <= MOST_SUMMED;
  return al_converts(step, AL_INT8, AL_INT8) &&
         (reduce->reduction == AL_REDUCE_MAX || (keeps_scale && is_short));
}

static al_kernel_needs needs(const al_step *step) {
  const size_t sums = al_sums(step->reduce.reduction) ? (size_t)al_channels(&step->outputs[0]) : 0;
  return (al_kernel_needs){.scratch_bytes = sums * sizeof(int32_t),
                           .slices = is_global(step) ? al_height(&step->inputs[0]) : 0,
                           .accumulates = is_global(step)};
}

const al_kernel AL_PLANNED(reduce)[] = {
    {.name = "pool_i8", is_pooling, needs},
    {0},
};
