// What validation, the reference and the SIMD kernels share of the statistics and features.
#pragma once

#include "cpu/geometry.h"
#include "cpu/kernel.h"

// Each is given a step whose operands are sound.
al_status al_check_histogram(const al_step *step, al_error *error);
al_status al_check_scan(const al_step *step, al_error *error);
al_status al_check_ridges(const al_step *step, al_error *error);
al_status al_check_arcs(const al_step *step, al_error *error);
al_status al_check_hysteresis(const al_step *step, al_error *error);
al_status al_check_collect(const al_step *step, al_error *error);
al_status al_check_track(const al_step *step, al_error *error);

static inline bool al_is_feature(al_primitive primitive) {
  return primitive >= AL_PRIMITIVE_HISTOGRAM && primitive <= AL_PRIMITIVE_TRACK;
}

al_range al_feature_window(const al_step *step, int32_t input, al_range rows);

// The positions of an axis of `size` that cell `index` covers.
static inline al_range al_cell(int32_t index, int32_t length, int32_t size) {
  const int64_t end = ((int64_t)index + 1) * length;
  return (al_range){index * length, end < size ? (int32_t)end : size};
}

// The bin of a value, or -1. Even edges make the first guess right, or nearly.
static inline int32_t al_bin_of(const al_histogram *histogram, float value) {
  const float *edges = histogram->edges, low = edges[0], high = edges[histogram->bins];
  if (!(value >= low && value < high)) return -1;
  const float guess = (value - low) * ((float)histogram->bins / (high - low));
  int32_t bin = guess < (float)histogram->bins ? (int32_t)guess : histogram->bins - 1;
  while (value < edges[bin]) bin--;
  while (value >= edges[bin + 1]) bin++;
  return bin;
}

// FAST's circle, clockwise from the top, as (x, y) from the corner of the square around it.
enum { AL_CIRCLE = 16 };
static const uint8_t al_circle[AL_CIRCLE][2] = {{3, 0}, {4, 0}, {5, 1}, {6, 2}, {6, 3}, {6, 4},
                                                {5, 5}, {4, 6}, {3, 6}, {2, 6}, {1, 5}, {0, 4},
                                                {0, 3}, {0, 2}, {1, 1}, {2, 0}};

enum { AL_TRACK_EARLIER, AL_TRACK_LATER, AL_TRACK_POINTS, AL_TRACK_GUESSES };
