// The numbers that planning a step needs to know of an instruction set, in plain C.
//
// The build compiles every kernel once for each set. It defines AL_SET as the set's name, and
// AL_SET_name for the set and for each that it extends. A set that the compiler cannot generate
// also gets AL_PLAN_ONLY: its kernels are then read over plain C vectors, and their `run` is
// dropped.
#pragma once

#include <stdint.h>

// VECTOR_BYTES, VECTOR_REGISTERS: the size and number of the vector registers.
//
// pixel_element, weight_element: what an 8-bit pixel and a weight become to be multiplied. A pixel
// keeps its place in the range of its type: it lies in [PIXEL_LOWEST, PIXEL_LOWEST + 255].
//
// SUM_DEPTH, TAP_DEPTH: how many neighbouring elements go into a sum at a time, in a matrix product
// and in a `vtaps`.
//
// USUAL_VECTORS, WIDEST_VECTORS: the width of a tile of a matrix product.
//
// STACK_VECTORS: defined by the sets that multiply four bytes a lane, as the vectors of channels
// that `taps_stack` gives.
//
// PAIRS_PRODUCTS: defined by the set that adds two products in 16 bits before it widens them.

#if defined(AL_SET_avx512)
enum { VECTOR_BYTES = 64, VECTOR_REGISTERS = 32, USUAL_VECTORS = 4, WIDEST_VECTORS = 4 };
#elif defined(AL_SET_avx2)
enum { VECTOR_BYTES = 32, VECTOR_REGISTERS = 16, USUAL_VECTORS = 2, WIDEST_VECTORS = 3 };
#elif defined(AL_SET_neon)
enum { VECTOR_BYTES = 16, VECTOR_REGISTERS = 32, USUAL_VECTORS = 4, WIDEST_VECTORS = 4 };
#else
enum { VECTOR_BYTES = 16, VECTOR_REGISTERS = 16, USUAL_VECTORS = 2, WIDEST_VECTORS = 2 };
#endif

enum { U8_LANES = VECTOR_BYTES, I16_LANES = VECTOR_BYTES / 2, F32_LANES = VECTOR_BYTES / 4 };

// real_element: what the float convolutions compute in. One set compiles them for float16, and has
// no other kernel. C holds a float16 as its bits.
#if defined(AL_SET_neonfp16)
typedef uint16_t real_element;
#define REAL_IS_FLOAT16 1
#else
typedef float real_element;
#define REAL_IS_FLOAT16 0
#endif
enum { REAL_LANES = VECTOR_BYTES / sizeof(real_element) };

#if defined(AL_SET_avx512vnni)
typedef uint8_t pixel_element;
typedef int8_t weight_element;
enum { PIXEL_LOWEST = 0, SUM_DEPTH = 4, TAP_DEPTH = 4 };
#define STACK_VECTORS 2
#elif defined(AL_SET_neondot)
typedef int8_t pixel_element, weight_element;
#if defined(AL_SET_neoni8mm)
enum { PIXEL_LOWEST = INT8_MIN, SUM_DEPTH = 8, TAP_DEPTH = 4 };
#else
enum { PIXEL_LOWEST = INT8_MIN, SUM_DEPTH = 4, TAP_DEPTH = 4 };
#endif
#define STACK_VECTORS 2
#elif defined(AL_SET_neon)
typedef int8_t pixel_element, weight_element;
enum { PIXEL_LOWEST = INT8_MIN, SUM_DEPTH = 2, TAP_DEPTH = 2 };
#define PAIRS_PRODUCTS
#else
typedef int16_t pixel_element, weight_element;
enum { PIXEL_LOWEST = 0, SUM_DEPTH = 2, TAP_DEPTH = 2 };
#endif

// Whose intrinsics spell the vector layer. With none, it is plain C.
#if defined(AL_PLAN_ONLY)
#elif defined(AL_SET_avx512)
#define AL_USES_AVX512
#elif defined(AL_SET_avx2)
#define AL_USES_AVX2
#elif defined(AL_SET_neon)
#define AL_USES_NEON
#endif
