// Kernels check nothing, so whatever could make one misbehave is refused here or by a descriptor.
#include "primitives/validate.h"

#include "primitives/descriptor.h"
#include "primitives/element.h"

// Keeps positions exact in float32, and a few rows of scratch well inside int32.
enum { MAX_SIDE = 1 << 24 };

const char *al_type_name(al_dtype dtype) {
  static const char *const names[AL_DTYPE_COUNT] = {"bool",  "uint8",   "int8",   "uint16",
                                                    "int16", "uint32",  "int32",  "uint64",
                                                    "int64", "float16", "float32"};
  return names[dtype];
}

static al_status check_operand(const al_operand *operand, const char *role, al_error *error) {
  REQUIRE(al_dtype_size(operand->dtype), "%s has the unknown type %d", role, (int)operand->dtype);
  REQUIRE(operand->rank >= 4 && operand->rank <= AL_MAX_RANK, "%s has %d axes, not 4 to %d", role,
          operand->rank, AL_MAX_RANK);
  int64_t row_length = 1;
  for (int axis = 0; axis < operand->rank; axis++) {
    REQUIRE(operand->shape[axis] >= 1, "axis %d of %s has length %d, but needs at least 1", axis,
            role, operand->shape[axis]);
    if (axis >= 2) row_length *= operand->shape[axis];
    REQUIRE(row_length <= INT32_MAX, "a row of %s has more than %d elements", role, INT32_MAX);
  }
  return AL_OK;
}

// The stride of an axis of length 1 is never used, so it may be anything.
static al_status check_image(const al_operand *image, const char *role, al_error *error) {
  REQUIRE(image->rank == 4, "%s has %d axes, not planes, height, width and channels", role,
          image->rank);
  const int64_t size = (int64_t)al_dtype_size(image->dtype);
  const bool packed_channels = al_channels(image) == 1 || image->strides[3] == size;
  const bool packed_pixels = al_width(image) == 1 || image->strides[2] == size * al_channels(image);
  REQUIRE(packed_channels && packed_pixels, "the rows of %s are not contiguous; copy it first",
          role);
  for (int axis = 0; axis < 2; axis++) {
    REQUIRE(image->shape[axis] == 1 || image->strides[axis] % size == 0,
            "stride %d of %s is %lld bytes, no multiple of its %d-byte elements; copy it first",
            axis, role, (long long)image->strides[axis], (int)size);
  }
  return AL_OK;
}

al_status al_validate_step(const al_step *step, al_error *error) {
  REQUIRE((unsigned)step->primitive < AL_PRIMITIVE_COUNT, "primitive %d is unknown",
          (int)step->primitive);
  const al_descriptor *descriptor = al_descriptors[step->primitive];
  REQUIRE(step->input_count >= 1 && step->input_count <= descriptor->most_inputs,
          "the step has %d inputs, but its primitive takes 1 to %d", step->input_count,
          descriptor->most_inputs);
  REQUIRE(step->output_count == 1, "the step has %d outputs, not 1", step->output_count);
  for (int i = 0; i <= step->input_count; i++) {
    const bool is_input = i < step->input_count;
    const al_operand *operand = is_input ? &step->inputs[i] : &step->outputs[0];
    const char *role = is_input ? "an input" : "the output";
    CHECK(check_operand(operand, role, error));
    const bool strided =
        is_input ? descriptor->strided_inputs >> i & 1 : descriptor->strided_output;
    if (!strided) CHECK(check_image(operand, role, error));
  }
  return descriptor->validate(step, error);
}

al_status al_check_table(const al_step *step, al_table table, int64_t count, int32_t element_bytes,
                         const char *name, al_error *error) {
  REQUIRE(count >= 0 && table <= step->table_bytes &&
              count <= (step->table_bytes - table) / (uint32_t)element_bytes,
          "the table of %s is missing, or ends past the step's tables", name);
  REQUIRE((uintptr_t)al_table_at(step, table) % (uint32_t)element_bytes == 0,
          "the table of %s is not aligned", name);
  return AL_OK;
}

al_status al_check_same_length(const al_step *step, int axis, al_error *error) {
  for (int i = 0; i < step->input_count; i++) {
    REQUIRE(step->inputs[i].shape[axis] == step->outputs[0].shape[axis],
            "axis %d has length %d in input %d but %d in the output", axis,
            step->inputs[i].shape[axis], i, step->outputs[0].shape[axis]);
  }
  return AL_OK;
}

al_status al_check_leading_axes(const al_step *step, int axes, al_error *error) {
  for (int axis = 0; axis < axes; axis++) CHECK(al_check_same_length(step, axis, error));
  return AL_OK;
}

al_status al_check_types(bool supported, const al_step *step, const char *primitive,
                         al_error *error) {
  REQUIRE(supported, "%s cannot turn %s into %s", primitive, al_type_name(step->inputs[0].dtype),
          al_type_name(step->outputs[0].dtype));
  return AL_OK;
}

al_status al_check_extent(const al_operand *image, al_error *error) {
  REQUIRE(al_height(image) <= MAX_IMAGE_EXTENT && al_row_length(image) <= MAX_IMAGE_EXTENT,
          "an image of %d rows of %td elements is too large: the limit of each is %d",
          al_height(image), al_row_length(image), MAX_IMAGE_EXTENT);
  return AL_OK;
}

al_status al_check_border(const al_border *border, al_dtype dtype, al_error *error) {
  REQUIRE((unsigned)border->mode <= AL_BORDER_REFLECT, "border mode %d is unknown",
          (int)border->mode);
  REQUIRE(border->mode != AL_BORDER_CONSTANT || al_can_hold(dtype, border->value),
          "%s cannot hold the border value %g", al_type_name(dtype), border->value);
  return AL_OK;
}

al_status al_check_affine(al_affine affine, al_dtype dtype, al_error *error) {
  if (affine.factor == 0) return AL_OK;
  REQUIRE(dtype >= AL_UINT8 && dtype <= AL_INT16, "a kernel cannot quantise %s",
          al_type_name(dtype));
  REQUIRE(affine.factor > 0 && isfinite(affine.factor), "the quantisation's factor is %g",
          affine.factor);
  REQUIRE(al_can_hold(dtype, (float)affine.zero_point), "%s cannot hold the zero point %d",
          al_type_name(dtype), affine.zero_point);
  return AL_OK;
}

al_status al_check_shared_planes(const al_step *step, int input, al_error *error) {
  const al_operand *operand = &step->inputs[input];
  REQUIRE(operand->shape[0] == step->outputs[0].shape[0] ||
              (operand->shape[0] == 1 && operand->strides[0] == 0),
          "axis 0 has length %d in input %d but %d in the output", operand->shape[0], input,
          step->outputs[0].shape[0]);
  return AL_OK;
}

al_status al_check_moved_type(const al_operand *source, const al_step *step, al_error *error) {
  REQUIRE(source->dtype == step->outputs[0].dtype, "moving elements cannot turn %s into %s",
          al_type_name(source->dtype), al_type_name(step->outputs[0].dtype));
  return AL_OK;
}

al_status al_check_window(const al_step *step, int32_t height, int32_t width,
                          const al_border *border, al_error *error) {
  CHECK(al_check_leading_axes(step, 4, error));
  CHECK(al_check_extent(&step->inputs[0], error));
  REQUIRE(height % 2 == 1 && width % 2 == 1 && height <= AL_MAX_WINDOW && width <= AL_MAX_WINDOW,
          "a window's sides are odd and at most %d, not %d and %d", AL_MAX_WINDOW, height, width);
  REQUIRE((int64_t)width * al_channels(&step->inputs[0]) <= INT32_MAX / 4,
          "a window %d wide of %d channels is too large", width, al_channels(&step->inputs[0]));
  return al_check_border(border, step->inputs[0].dtype, error);
}

al_status al_check_images(const al_step *step, int32_t fewest, al_error *error) {
  REQUIRE(step->input_count >= fewest, "the step has %d inputs, not %d", step->input_count, fewest);
  for (int32_t i = 0; i < step->input_count; i++) {
    const al_operand *input = &step->inputs[i];
    REQUIRE(input->shape[0] == step->outputs[0].shape[0], "input %d has %d planes, not %d", i,
            input->shape[0], step->outputs[0].shape[0]);
    REQUIRE(al_height(input) <= MAX_SIDE && al_width(input) <= MAX_SIDE,
            "an image of %d by %d pixels is too large: the limit of each side is %d",
            al_height(input), al_width(input), MAX_SIDE);
  }
  return AL_OK;
}

al_status al_check_float_matrices(const al_step *step, int32_t inputs, al_error *error) {
  REQUIRE(step->input_count == inputs, "the step has %d inputs, not %d", step->input_count, inputs);
  const al_operand *output = &step->outputs[0];
  for (int32_t i = 0; i <= inputs; i++) {
    const al_operand *operand = i < inputs ? &step->inputs[i] : output;
    REQUIRE(operand->dtype == AL_FLOAT32 && al_height(operand) == 1,
            "operand %d must be float32, with one row in a plane", i);
    const bool shared = i == 2 && operand->shape[0] == 1 && operand->strides[0] == 0;
    REQUIRE(shared || operand->shape[0] == output->shape[0], "operand %d has %d planes, not %d", i,
            operand->shape[0], output->shape[0]);
  }
  return AL_OK;
}

al_status al_check_broadcast(const al_step *step, int index, al_error *error) {
  const al_operand *input = &step->inputs[index];
  CHECK(al_check_shared_planes(step, index, error));
  for (int axis = 1; axis < 4; axis++) {
    REQUIRE(input->shape[axis] == 1 || input->shape[axis] == step->outputs[0].shape[axis],
            "axis %d has length %d in input %d but %d in the output", axis, input->shape[axis],
            index, step->outputs[0].shape[axis]);
  }
  return AL_OK;
}
