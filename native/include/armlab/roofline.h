// The most that this machine does in a second, measured with loops that do nothing else.
#pragma once

#include "armlab/cpu.h"

typedef enum {
  AL_PEAK_FLOAT32,  // multiply-adds, in registers
  AL_PEAK_INT8,     // multiply-adds into 32-bit sums, with the instruction that the kernels use
  AL_PEAK_READ,     // bytes read
  AL_PEAK_COPY,     // bytes read plus bytes written
  AL_PEAK_COUNT,
} al_peak;

// Takes a few milliseconds. The threads run at once, and `*rate` is their sum in the best of
// several trials. Reading and copying go round `bytes` of memory, which the threads divide.
al_status al_measure_peak(al_peak peak, al_isa isa, int32_t threads, size_t bytes, double *rate,
                          al_error *error);
