// The steps that the reduce primitive takes, and the rows that they read.
#include "primitives/descriptor.h"
#include "primitives/tensor/reduce/windows.h"

static al_status check_windows(const al_step *step, int axis, int32_t length, int64_t stride,
                               int32_t before, al_error *error) {
  REQUIRE(length >= 1 && stride >= 1, "a window needs a positive length and stride on axis %d",
          axis);
  const int32_t windows = axis == 1 ? al_height(&step->outputs[0]) : al_windows_across(step);
  const int64_t last = (windows - 1) * stride - before;
  REQUIRE(before >= 0 && before < length && last < step->inputs[0].shape[axis],
          "a window lies wholly outside the input on axis %d", axis);
  return AL_OK;
}

static bool has_supported_types(const al_step *step) {
  const al_dtype from = step->inputs[0].dtype, to = step->outputs[0].dtype;
  const al_reduce *reduce = &step->reduce;
  if (from == AL_BOOL || from == AL_UINT64 || from == AL_FLOAT16) return false;
  if (al_finds_index(reduce->reduction)) return to == AL_INT32 || to == AL_INT64;
  if (from == AL_INT64 && al_sums(reduce->reduction)) return false;
  const bool plain_sum = reduce->reduction == AL_REDUCE_SUM && reduce->factor == 0;
  return from == to || (plain_sum && from != AL_FLOAT32 && !al_is_float(to) && to != AL_BOOL);
}

static al_status validate(const al_step *step, al_error *error) {
  const al_operand *input = &step->inputs[0], *output = &step->outputs[0];
  const al_reduce *reduce = &step->reduce;
  REQUIRE((unsigned)reduce->reduction <= AL_REDUCE_ARGMIN, "reduction %d is unknown",
          (int)reduce->reduction);
  REQUIRE(has_supported_types(step), "this reduction cannot turn %s into %s",
          al_type_name(input->dtype), al_type_name(output->dtype));
  REQUIRE(al_channels(input) == al_channels(output), "a reduction keeps the number of channels");
  REQUIRE((int64_t)reduce->height * reduce->width <= INT32_MAX,
          "a window has more than %d elements", INT32_MAX);
  REQUIRE(reduce->factor == 0 || al_sums(reduce->reduction), "only sums and means are rescaled");
  const bool has_partner = reduce->reduction == AL_REDUCE_MIN ||
                           (reduce->reduction == AL_REDUCE_SUM && reduce->factor == 0);
  REQUIRE(!reduce->pairs || (has_partner && input->dtype == AL_UINT8 && al_width(output) % 2 == 0),
          "only a minimum or a plain sum of uint8 gives pairs, in an output of even width");
  CHECK(al_check_shared_planes(step, 0, error));
  CHECK(check_windows(step, 1, reduce->height, reduce->vertical_stride, reduce->top, error));
  CHECK(check_windows(step, 2, reduce->width, reduce->horizontal_stride, reduce->left, error));
  CHECK(
      al_check_affine((al_affine){reduce->factor, reduce->input_zero_point}, input->dtype, error));
  return al_check_affine((al_affine){reduce->factor, reduce->output_zero_point}, output->dtype,
                         error);
}

static al_range window(const al_step *step, int32_t input, al_range rows) {
  (void)input;
  return (al_range){al_reduced_rows(step, rows.begin).begin,
                    al_reduced_rows(step, rows.end - 1).end};
}

const al_descriptor al_reduce_descriptor = {
    .most_inputs = 1,
    .validate = validate,
    .window = window,
    .kernels = {AL_SIMD_KERNELS(reduce), AL_CORTEX_M_KERNELS(reduce)},
};
