#include "tests/steps.h"

#include <stdlib.h>

#define LIST_TEST_STEPS(ID, name) [AL_PRIMITIVE_##ID] = &name##_test_steps,
const test_steps *const all_test_steps[AL_PRIMITIVE_COUNT] = {AL_PRIMITIVES(LIST_TEST_STEPS)};

void start_step(al_primitive primitive, test_step *test) {
  memset(&test->step, 0, sizeof test->step);
  test->step.primitive = primitive;
  test->step.input_count = test->step.output_count = 1;
  test->step.tables = offsetof(test_step, tables);
}

void make_random_step(al_primitive primitive, test_step *test) {
  start_step(primitive, test);
  all_test_steps[primitive]->make(test);
}

void *add_table(test_step *test, al_table *table, size_t bytes) {
  *table = (test->step.table_bytes + 3) / 4 * 4;
  if (*table + bytes > sizeof test->tables) abort();
  test->step.table_bytes = (uint32_t)(*table + bytes);
  return (char *)test->tables + *table;
}

al_operand packed_image(al_dtype dtype, int32_t height, int32_t width, int32_t channels) {
  const int64_t size = (int64_t)al_dtype_size(dtype), row = size * width * channels;
  return (al_operand){.dtype = dtype,
                      .rank = 4,
                      .shape = {1, height, width, channels},
                      .strides = {row * height, row, size * channels, size}};
}

al_operand float_matrix(int32_t rows, int32_t columns) {
  return packed_image(AL_FLOAT32, 1, rows, columns);
}

int32_t random_width(void) {
  if (one_in(4)) return random_between(1, 5);
  if (one_in(3)) return (8 << random_between(0, 6)) + random_between(-1, 1);
  return random_between(1, 300);
}

int32_t random_channels(void) {
  static const int32_t usual[] = {1, 1, 1, 3, 3, 4, 2};
  return one_in(8) ? random_between(5, 11) : usual[random_between(0, 6)];
}

int32_t any_width(void) { return random_between(1, one_in(2) ? 12 : 300); }

int32_t any_channels(void) { return one_in(2) ? 1 : random_between(2, 7); }

int32_t random_depth(void) { return random_between(1, one_in(2) ? 4 : 80); }

int32_t random_side(void) { return 1 + 2 * random_between(0, one_in(6) ? 10 : 2); }

al_dtype any_type(void) { return (al_dtype)random_between(0, AL_DTYPE_COUNT - 1); }

al_dtype pixel_type(void) { return one_in(3) ? AL_FLOAT32 : AL_UINT8; }

al_dtype byte_type(void) { return one_in(2) ? AL_UINT8 : AL_INT8; }

al_affine random_affine(al_dtype dtype) {
  const float factor = one_in(3) ? 0.5f : random_real(0.01f, 3);
  return (al_affine){factor, random_between(0, UINT8_MAX) - (dtype == AL_INT8 ? 128 : 0)};
}

al_border random_border(al_dtype dtype) {
  const int32_t highest = dtype == AL_BOOL ? 1 : dtype == AL_INT8 ? INT8_MAX : UINT8_MAX;
  const al_border_mode mode = (al_border_mode)random_between(0, AL_BORDER_REFLECT);
  return (al_border){mode, (float)random_between(0, highest)};
}

void set_images(al_step *step, al_dtype from, al_dtype to, int32_t channels) {
  const int32_t height = random_between(1, 9), width = random_width();
  step->inputs[0] = packed_image(from, height, width, channels);
  step->outputs[0] = packed_image(to, height, width, channels);
}

void set_walked_images(al_step *step, al_dtype to) {
  const int32_t height = random_between(1, 19), channels = random_channels();
  const int32_t width = random_between(64, one_in(4) ? 1300 : 200) / channels;
  step->inputs[0] = packed_image(AL_UINT8, height, width, channels);
  step->outputs[0] = packed_image(to, height, width, channels);
}

void set_window_images(al_step *step, al_dtype from, al_dtype to, int32_t area) {
  const int32_t height = random_between(1, area > 49 ? 3 : 9), channels = random_channels();
  const int32_t width = area > 49 ? random_between(1, 140 / channels) : random_width();
  step->inputs[0] = packed_image(from, height, width, channels);
  step->outputs[0] = packed_image(to, height, width, channels);
}

void broadcast_inputs(al_step *step) {
  for (int i = 0; i < step->input_count; i++) {
    int32_t *shape = step->inputs[i].shape;
    for (int axis = 1; axis < 4; axis++) shape[axis] = one_in(3) ? 1 : shape[axis];
    step->inputs[i] = packed_image(step->inputs[i].dtype, shape[1], shape[2], shape[3]);
  }
}
