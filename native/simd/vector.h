// The vector layer: one small vocabulary, spelled once for each instruction set.
// vector/portable.h says what each word means, in plain C.
#pragma once

#include <stdint.h>

#include "platform/libc.h"
#include "simd/sets.h"

// Kernels pass constants to these functions to specialise them, which needs them inlined. Forcing
// that on plain C vectors, or in a debug build, makes compiling many times slower.
#define AL_ALWAYS_INLINE static inline __attribute__((always_inline))
#if defined(__OPTIMIZE__) && !defined(AL_SET_portable)
#define AL_INLINE AL_ALWAYS_INLINE
#else
#define AL_INLINE static inline
#endif

#if defined(AL_USES_AVX512)
#include "simd/vector/avx512.h"
#elif defined(AL_USES_AVX2)
#include "simd/vector/avx2.h"
#elif defined(AL_USES_NEON)
#include "simd/vector/neon.h"
#else
#include "simd/vector/portable.h"
#endif

// A quad is four neighbouring floats.
enum { QUADS = F32_LANES / 4 };

enum { MAX_BYTE_WEIGHT = 64 };
enum { NO_PICK = 0x80 };
enum { SHUFFLE_WINDOW = 32, SHUFFLE_BYTES = 16 };
