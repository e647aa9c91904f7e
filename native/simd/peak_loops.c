// Each loop keeps one part of a core busy. Arithmetic goes into so many separate sums that none
// waits for its last result.
#include "simd/peak_loops.h"

#include "simd/vector.h"

#define EACH(i, count) _Pragma("GCC unroll 32") for (int i = 0; i < (count); i++)

typedef float floats __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t words __attribute__((vector_size(VECTOR_BYTES), may_alias));

// OPAQUE makes the compiler forget what a register holds, so that it can neither drop nor merge
// the work on it.
#if defined(__aarch64__)
enum { SUMS = 24 };
#define OPAQUE(vector) __asm__ volatile("" : "+w"(vector))
#elif defined(__x86_64__) && (defined(__AVX512F__) || !defined(AL_SET_avx512))
enum { SUMS = 12 };
#define OPAQUE(vector) __asm__ volatile("" : "+v"(vector))
#else
enum { SUMS = 12 };
#define OPAQUE(vector) __asm__ volatile("" : "+m"(vector))
#endif

enum { TURNS = 1024, VECTORS_AT_ONCE = 8 };

#if defined(AL_SET_portable)
#define ADD_FLOATS(sum, a, b) ((sum) + (a) * (b))
#else
#define ADD_FLOATS(sum, a, b) (floats) f32_multiply_add((vf32)(sum), (vf32)(a), (vf32)(b))
#endif

// PRODUCTS is how many go into each 32-bit lane.
#if defined(AL_SET_avx512vnni)
enum { PRODUCTS = 4 };
#define ADD_BYTES(sum, a, b) (words) _mm512_dpbusd_epi32((__m512i)(sum), (__m512i)(a), (__m512i)(b))
#elif defined(AL_SET_avx512)
enum { PRODUCTS = 2 };
#define ADD_BYTES(sum, a, b) ((sum) + (words)_mm512_madd_epi16((__m512i)(a), (__m512i)(b)))
#elif defined(AL_SET_avx2)
enum { PRODUCTS = 2 };
#define ADD_BYTES(sum, a, b) ((sum) + (words)_mm256_madd_epi16((__m256i)(a), (__m256i)(b)))
#elif defined(AL_SET_neoni8mm)
enum { PRODUCTS = 8 };
#define ADD_BYTES(sum, a, b) (words) vmmlaq_s32((int32x4_t)(sum), (int8x16_t)(a), (int8x16_t)(b))
#elif defined(AL_SET_neondot)
enum { PRODUCTS = 4 };
#define ADD_BYTES(sum, a, b) (words) vdotq_s32((int32x4_t)(sum), (int8x16_t)(a), (int8x16_t)(b))
#elif defined(AL_SET_neon)
enum { PRODUCTS = 2 };
#define LOW_BYTES(v) vget_low_s8((int8x16_t)(v))
#define ADD_BYTES(sum, a, b) \
  (words) vpadalq_s16((int32x4_t)(sum), vmull_s8(LOW_BYTES(a), LOW_BYTES(b)))
#else
// Plain C cannot spell a widening product, so this is what a compiler would reach at best.
enum { PRODUCTS = 2 };
typedef uint16_t halves __attribute__((vector_size(VECTOR_BYTES)));
#define ADD_BYTES(sum, a, b) ((sum) + (words)((halves)(a) * (halves)(b)))
#endif

#define MULTIPLY_ADD_LOOP(name, vector, add, products) \
  static size_t name(uint8_t *memory, size_t bytes) {  \
    (void)memory, (void)bytes;                         \
    vector sums[SUMS], a = {1}, b = {1};               \
    EACH(i, SUMS) sums[i] = a;                         \
    OPAQUE(b);                                         \
    for (int turn = 0; turn < TURNS; turn++) {         \
      EACH(i, SUMS) {                                  \
        OPAQUE(a);                                     \
        vector sum = add(sums[i], a, b);               \
        OPAQUE(sum);                                   \
        sums[i] = sum;                                 \
      }                                                \
    }                                                  \
    return TURNS * SUMS * F32_LANES * (products);      \
  }
MULTIPLY_ADD_LOOP(multiply_floats, floats, ADD_FLOATS, 1)
MULTIPLY_ADD_LOOP(multiply_bytes, words, ADD_BYTES, PRODUCTS)

static size_t read_bytes(uint8_t *memory, size_t bytes) {
  const words *source = (const words *)memory, *end = source + bytes / VECTOR_BYTES;
  for (; source < end; source += VECTORS_AT_ONCE) {
    EACH(i, VECTORS_AT_ONCE) {
      words value = source[i];
      OPAQUE(value);
    }
  }
  return bytes;
}

static size_t copy_bytes(uint8_t *memory, size_t bytes) {
  const size_t half = bytes / 2 / VECTOR_BYTES;
  words *source = (words *)memory, *target = source + half;
  for (size_t at = 0; at < half; at += VECTORS_AT_ONCE) {
    EACH(i, VECTORS_AT_ONCE) {
      words value = source[at + i];
      OPAQUE(value);
      target[at + i] = value;
    }
  }
  return bytes;
}

#define NAMED(set) al_##set##_peak_loops
#define LOOPS(set) NAMED(set)
al_peak_loops LOOPS(AL_SET) = {
    [AL_PEAK_FLOAT32] = multiply_floats,
    [AL_PEAK_INT8] = multiply_bytes,
    [AL_PEAK_READ] = read_bytes,
    [AL_PEAK_COPY] = copy_bytes,
};
