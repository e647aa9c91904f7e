// Seeded random numbers: the same on every machine.
#pragma once

#include "armlab/base.h"

void seed_random(uint64_t seed);
uint32_t random_bits(void);
// From `low` to `high`, both included.
int32_t random_between(int32_t low, int32_t high);
bool one_in(int32_t chances);
float random_real(float low, float high);

// Fills `count` elements with noise, extremes, or small values with ties, NaNs and infinities.
typedef enum { NOISE, EXTREMES, SMALL, SMALL_AND_SPECIAL, TEXTURE_COUNT } texture;
void fill_randomly(void *row, al_dtype dtype, ptrdiff_t count, texture kind);
