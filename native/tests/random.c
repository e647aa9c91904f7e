#include "tests/random.h"

#include <math.h>

#include "primitives/element.h"

static uint64_t state;

void seed_random(uint64_t seed) {
  state = seed * 0x9e3779b97f4a7c15u;
  random_bits();
}

uint32_t random_bits(void) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)(state >> 32);
}

int32_t random_between(int32_t low, int32_t high) {
  return low + (int32_t)((uint64_t)random_bits() * (uint32_t)(high - low + 1) >> 32);
}

bool one_in(int32_t chances) { return random_between(1, chances) == 1; }

float random_real(float low, float high) {
  return low + (high - low) * ((float)(random_bits() >> 8) * 0x1p-24f);
}

static float random_value(al_dtype dtype, texture kind) {
  static const float specials[] = {NAN, INFINITY, -INFINITY, -0.0f};
  if (kind == EXTREMES) {
    const float extreme = dtype == AL_FLOAT32 ? 255 : INFINITY;
    return one_in(2) ? extreme : -extreme;
  }
  if (kind == SMALL_AND_SPECIAL && one_in(50)) return specials[random_between(0, 3)];
  return kind == NOISE ? random_real(-256, 256) : (float)random_between(-40, 40) / 2;
}

void fill_randomly(void *row, al_dtype dtype, ptrdiff_t count, texture kind) {
  if (kind == NOISE && dtype != AL_FLOAT32) {
    const size_t bytes = (size_t)count * al_dtype_size(dtype);
    for (size_t i = 0; i < bytes; i++) ((uint8_t *)row)[i] = (uint8_t)(random_bits() >> 24);
    return;
  }
  for (ptrdiff_t x = 0; x < count; x++) al_write_element(dtype, row, x, random_value(dtype, kind));
}
