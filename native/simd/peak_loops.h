// One loop for each `al_peak`, compiled once for each instruction set.
#pragma once

#include "armlab/roofline.h"

enum { AL_PEAK_BLOCK = 1024 };  // what `bytes` is a multiple of

// Returns how much it did, in the peak's unit. Arithmetic ignores the memory.
typedef size_t al_peak_loop(uint8_t *memory, size_t bytes);
typedef al_peak_loop *const al_peak_loops[AL_PEAK_COUNT];
