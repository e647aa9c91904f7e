// The part of the C library that kernels use: some of string.h and math.h. A freestanding build may
// have neither header, and would not inline a memcpy of a few bytes, so it names the builtins.
#pragma once

#if __STDC_HOSTED__

#include <math.h>
#include <stdlib.h>
#include <string.h>

#else

#define memchr __builtin_memchr
#define memcmp __builtin_memcmp
#define memcpy __builtin_memcpy
#define memmove __builtin_memmove
#define memset __builtin_memset

#define abs __builtin_abs
#define copysignf __builtin_copysignf
#define cos __builtin_cos
#define exp __builtin_exp
#define fabs __builtin_fabs
#define fabsf __builtin_fabsf
#define floor __builtin_floor
#define floorf __builtin_floorf
#define fmaf __builtin_fmaf
#define fmax __builtin_fmax
#define fmaxf __builtin_fmaxf
#define fmin __builtin_fmin
#define fminf __builtin_fminf
#define ilogbf __builtin_ilogbf
#define isfinite __builtin_isfinite
#define isinf __builtin_isinf
#define isnan __builtin_isnan
#define ldexpf __builtin_ldexpf
#define llrintf __builtin_llrintf
#define nextafterf __builtin_nextafterf
#define rint __builtin_rint
#define rintf __builtin_rintf
#define roundf __builtin_roundf
#define signbit __builtin_signbit
#define sin __builtin_sin
#define sqrtf __builtin_sqrtf
#define truncf __builtin_truncf

#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")

#endif

// Strict ISO C has none of these.
#ifndef M_PI
#define M_LN2 0.69314718055994530942
#define M_LOG2E 1.44269504088896340736
#define M_PI 3.14159265358979323846
#define M_PI_2 (M_PI / 2)
#define M_PI_4 (M_PI / 4)
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 (M_SQRT2 / 2)
#endif
