// The checks of single primitives, and what they share. Each is given a step whose operands are
// sound.
#pragma once

#include "cpu/geometry.h"
#include "cpu/validate.h"

const char *al_type_name(al_dtype dtype);

al_status al_check_elementwise(const al_step *step, al_error *error);
al_status al_check_lookup(const al_step *step, al_error *error);
al_status al_check_pad(const al_step *step, al_error *error);
al_status al_check_gather(const al_step *step, al_error *error);
al_status al_check_reduce(const al_step *step, al_error *error);
al_status al_check_stencil(const al_step *step, al_error *error);
al_status al_check_rank(const al_step *step, al_error *error);
al_status al_check_warp(const al_step *step, al_error *error);
al_status al_check_hsv(const al_step *step, al_error *error);
al_status al_check_yuv(const al_step *step, al_error *error);

// Every input has the output's lengths on the first `axes` axes.
al_status al_check_leading_axes(const al_step *step, int axes, al_error *error);
al_status al_check_types(bool supported, const al_step *step, const char *primitive,
                         al_error *error);
al_status al_check_extent(const al_operand *image, al_error *error);
al_status al_check_border(const al_border *border, al_dtype dtype, al_error *error);

// Whether an integer operand of 8 or 16 bits can have this quantisation.
al_status al_check_affine(al_affine affine, al_dtype dtype, al_error *error);

// The input has the output's planes, or one plane that serves them all.
al_status al_check_shared_planes(const al_step *step, int input, al_error *error);

al_status al_check_lstm(const al_step *step, al_error *error);
al_status al_check_fft(const al_step *step, al_error *error);
al_status al_check_suppress(const al_step *step, al_error *error);
