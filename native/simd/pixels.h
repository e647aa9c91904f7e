// The part of the vector layer that only image kernels use. pixels/portable.h says what each word
// means.
#pragma once

#include "simd/vector.h"

// `blend_pixels` makes this many pixels on every instruction set. Its weights have BLEND_BITS
// fraction bits, and for 3 or 4 channels it reads BLEND_READ bytes at each offset.
enum { BLEND_PIXELS = 8, BLEND_BITS = 14, BLEND_READ = 8 };

#if defined(AL_SET_avx512) || defined(AL_SET_avx2)
#include "simd/pixels/x86.h"
#elif defined(AL_SET_neon)
#include "simd/pixels/neon.h"
#else
#include "simd/pixels/portable.h"
#endif
