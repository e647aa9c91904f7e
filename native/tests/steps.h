// Random valid steps.
#pragma once

#include "armlab/primitives.h"

enum { MAX_TEST_OUTPUTS = 700, MAX_TEST_TAPS = 320, MAX_TEST_CONSTANTS = 256 };

typedef struct {
  int32_t first[MAX_TEST_OUTPUTS];
  float weights[MAX_TEST_OUTPUTS * MAX_TEST_TAPS];
} resampling_tables;

// A step and the tables that it points to.
typedef struct {
  al_step step;
  resampling_tables vertical, horizontal;
  float constants[MAX_TEST_CONSTANTS];
  float scales[MAX_TEST_CONSTANTS];
} test_step;

// One plane with packed rows.
al_operand packed_image(al_dtype dtype, int32_t height, int32_t width, int32_t channels);

int32_t random_width(void);
int32_t random_channels(void);
al_dtype any_type(void);
// uint8 or float32.
al_dtype pixel_type(void);
void set_walked_images(al_step *step, al_dtype to);
al_border random_border(al_dtype dtype);

void make_stencil(test_step *test);
void make_rank(test_step *test);
void make_warp(test_step *test);
void make_yuv(test_step *test);
void make_hsv(test_step *test);
void make_pixel_reduce(test_step *test);
void make_byte_program(al_step *step);
// Turns a mix into one that moves channels about, or that narrowly does more.
void make_picking_mix(al_step *step);

void make_convolution(test_step *test);
// Makes floats small whole numbers, whose sums are exact in any order, and biases modest.
void tame_convolution_input(const al_step *step, int input, void *elements, size_t bytes);

void make_lstm(test_step *test);
void make_fft(test_step *test);
void make_suppress(test_step *test);

void make_random_step(al_primitive primitive, test_step *test);
