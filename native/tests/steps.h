// Random valid steps. Each primitive's folder has a test_steps.c that draws its own from these
// parts.
#pragma once

#include "primitives/operands.h"
#include "tests/random.h"

typedef struct {
  al_step step;
  float tables[1 << 18];
} test_step;

// How a primitive is tested. All but `make` may be left out.
typedef struct {
  void (*make)(test_step *test);
  // Changes an input's random elements into ones that suit the step.
  void (*adjust_input)(const al_step *step, int input, void *elements, size_t bytes);
  // Whether it only moves elements, so that even a NaN's bits must agree.
  bool (*moves_bytes)(const al_step *step);
  // The tolerance of a float32 output whose sum may be reordered, in errors of a filter's sum.
  int32_t (*reordered_sums)(const al_step *step);
  int overwrites;  // how many of its first inputs may be the output's very bytes
} test_steps;

#define DECLARE_TEST_STEPS(ID, name) extern const test_steps name##_test_steps;
AL_PRIMITIVES(DECLARE_TEST_STEPS)
extern const test_steps *const all_test_steps[AL_PRIMITIVE_COUNT];

void make_random_step(al_primitive primitive, test_step *test);

// One input and one output, and nothing else yet.
void start_step(al_primitive primitive, test_step *test);
// Sets `*table`, and returns the room to fill.
void *add_table(test_step *test, al_table *table, size_t bytes);

// One plane with packed rows.
al_operand packed_image(al_dtype dtype, int32_t height, int32_t width, int32_t channels);
al_operand float_matrix(int32_t rows, int32_t columns);
// Tiny, near a multiple of a vector or tile, or anything.
int32_t random_width(void);
int32_t random_channels(void);
int32_t any_width(void);
int32_t any_channels(void);
int32_t random_depth(void);
int32_t random_side(void);
al_dtype any_type(void);
al_dtype pixel_type(void);
al_dtype byte_type(void);
al_affine random_affine(al_dtype dtype);
al_border random_border(al_dtype dtype);
void set_images(al_step *step, al_dtype from, al_dtype to, int32_t channels);
// Tall enough for several walks, and at times wide enough to align their stores.
void set_walked_images(al_step *step, al_dtype to);
// The reference's work grows with the window, so a large one gets a small image.
void set_window_images(al_step *step, al_dtype from, al_dtype to, int32_t area);
// Makes some axes of the inputs repeat.
void broadcast_inputs(al_step *step);
