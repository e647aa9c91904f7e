// A histogram's cells and bins.
#pragma once

#include "primitives/kernel.h"

static inline const float *al_bin_edges(const al_step *step) {
  return al_table_at(step, step->histogram.edges);
}

// The positions of an axis of `size` that cell `index` covers.
static inline al_range al_cell(int32_t index, int32_t length, int32_t size) {
  const int64_t end = ((int64_t)index + 1) * length;
  return (al_range){index * length, end < size ? (int32_t)end : size};
}

// The bin of a value, or -1. Even edges make the first guess right, or nearly.
static inline int32_t al_bin_of(const al_step *step, float value) {
  const al_histogram *histogram = &step->histogram;
  const float *edges = al_bin_edges(step), low = edges[0], high = edges[histogram->bins];
  if (!(value >= low && value < high)) return -1;
  const float guess = (value - low) * ((float)histogram->bins / (high - low));
  int32_t bin = guess < (float)histogram->bins ? (int32_t)guess : histogram->bins - 1;
  while (value < edges[bin]) bin--;
  while (value >= edges[bin + 1]) bin++;
  return bin;
}
