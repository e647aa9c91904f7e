// Single elements of any type: reading, writing and converting them.
#pragma once

#include "armlab/base.h"

// Element `index` of `row`, rounded to the nearest float32.
float al_read_element(al_dtype dtype, const void *row, ptrdiff_t index);

// Rounds half to even and saturates for an integer type, where NaN gives 0.
void al_write_element(al_dtype dtype, void *row, ptrdiff_t index, float value);

// For integer types and bool. A value that does not fit keeps its low bits.
int64_t al_read_integer(al_dtype dtype, const void *row, ptrdiff_t index);
void al_write_low_bits(al_dtype dtype, void *row, ptrdiff_t index, int64_t value);

// Converts element `index` with one rounding at most, so 64-bit integers lose nothing on the way.
void al_convert_element(al_dtype from, const void *source, al_dtype to, void *target,
                        ptrdiff_t index);

// Whether `value` is in the range of `dtype`, and whole if that is an integer type.
bool al_can_hold(al_dtype dtype, float value);
