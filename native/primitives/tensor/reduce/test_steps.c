// Random valid reduce steps.
#include "primitives/tensor/reduce/windows.h"
#include "tests/steps.h"

// Returns how many windows there are.
static int32_t make_windows(int32_t size, int32_t *length, int32_t *stride, int32_t *before) {
  const bool whole = one_in(3);
  *length = whole ? size : random_between(1, 5);
  *stride = whole ? size : random_between(1, 3);
  *before = whole ? 0 : random_between(0, *length - 1);
  return (size + *before - 1) / *stride + 1;
}

static void make_reduce(test_step *test) {
  al_step *step = &test->step;
  al_reduce *reduce = &step->reduce;
  const al_dtype from = one_in(10) ? AL_INT32 : one_in(2) ? AL_FLOAT32 : byte_type();
  const int32_t height = random_between(1, one_in(8) ? 80 : 7), width = random_between(1, 20),
                depth = random_depth();
  reduce->reduction = (al_reduction)random_between(0, AL_REDUCE_ARGMIN);
  const al_dtype to = !al_finds_index(reduce->reduction) ? from : one_in(2) ? AL_INT32 : AL_INT64;
  if (al_sums(reduce->reduction) && al_dtype_size(from) == 1 && !one_in(3)) {
    const al_affine affine = random_affine(from);
    reduce->factor = affine.factor;
    reduce->input_zero_point = affine.zero_point;
    reduce->output_zero_point = random_affine(from).zero_point;
  }
  const int32_t rows =
      make_windows(height, &reduce->height, &reduce->vertical_stride, &reduce->top);
  const int32_t columns =
      make_windows(width, &reduce->width, &reduce->horizontal_stride, &reduce->left);
  step->inputs[0] = packed_image(from, height, width, depth);
  step->outputs[0] = packed_image(to, rows, columns, depth);
}

// Wide windows over uint8 pixels.
static void make_pixel_reduce(test_step *test) {
  al_reduce *reduce = &test->step.reduce;
  const bool sums = one_in(2);
  const int32_t height = random_between(1, 5), width = random_width(),
                channels = sums || one_in(8) ? random_between(1, 5) : 1;
  reduce->reduction =
      sums ? AL_REDUCE_SUM : (al_reduction)random_between(AL_REDUCE_MAX, AL_REDUCE_ARGMIN);
  reduce->pairs = (sums || reduce->reduction == AL_REDUCE_MIN) && one_in(2);
  reduce->height = reduce->vertical_stride = random_between(1, height);
  reduce->width = reduce->horizontal_stride = one_in(2) ? width : random_between(1, width);
  const bool counts = sums || reduce->reduction >= AL_REDUCE_ARGMAX;
  test->step.inputs[0] = packed_image(AL_UINT8, height, width, channels);
  test->step.outputs[0] =
      packed_image(!counts     ? AL_UINT8
                   : one_in(2) ? AL_INT32
                               : AL_INT64,
                   (height - 1) / reduce->height + 1,
                   ((width - 1) / reduce->width + 1) * (1 + reduce->pairs), channels);
}

// The sum of a histogram's bands.
static void make_column_sums(test_step *test) {
  const int32_t height = random_between(1, 12), width = random_between(1, 3),
                depth = random_depth();
  test->step.reduce = (al_reduce){.reduction = AL_REDUCE_SUM,
                                  .height = height,
                                  .width = 1,
                                  .vertical_stride = 1,
                                  .horizontal_stride = 1};
  test->step.inputs[0] = packed_image(AL_INT32, height + 1, width, depth);
  test->step.outputs[0] = packed_image(AL_INT32, 2, width - (width > 1 && one_in(4)), depth);
}

static void make_step(test_step *test) {
  (one_in(16) ? make_column_sums : one_in(4) ? make_pixel_reduce : make_reduce)(test);
}

static int32_t reordered_sums(const al_step *step) {
  return al_sums(step->reduce.reduction) ? step->reduce.height * step->reduce.width : 0;
}

const test_steps reduce_test_steps = {.make = make_step, .reordered_sums = reordered_sums};
