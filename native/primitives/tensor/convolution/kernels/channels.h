// What the convolution kernels share: how output channels fill vectors, and how sums become output.
#pragma once

#include "primitives/float16.h"
#include "primitives/loops/activations.h"
#include "primitives/loops/requantize.h"

#define AL_OWN(name) AL_LIST_NAME(AL_SET, name)

enum { LANES = REAL_LANES };

// Whether it is a step for this set's float kernels.
AL_INLINE bool is_real(const al_step *step) {
  return REAL_IS_FLOAT16 ? al_is_f16(step) : al_is_f32(step);
}

#if REAL_IS_FLOAT16
#define to_real al_to_float16
#define from_real al_from_float16
#else
#define to_real(value) (value)
#define from_real(value) (value)
#endif

// Each kernel has a file of its own; kernels.c puts them in order.
#define DECLARE_KERNEL(name)                                                         \
  al_kernel_needs AL_OWN(name##_needs)(const al_step *step);                         \
  void AL_OWN(name##_prepare)(const al_step *step, void *state);                     \
  void AL_OWN(name##_pack)(const al_step *step, const al_rows *inputs, void *state); \
  void AL_OWN(name##_run)(const al_task *task)

DECLARE_KERNEL(gemm);
DECLARE_KERNEL(winograd);
DECLARE_KERNEL(depthwise_f32);
DECLARE_KERNEL(depthwise_q8);
DECLARE_KERNEL(depthwise_q8_3x3);
DECLARE_KERNEL(depthwise_q8_column);
DECLARE_KERNEL(transposed);

// Applies the step's activation and residual, if it has them, to the channels [begin, end) of
// the task's rows. `end` may be past the last.
void AL_OWN(finish_rows)(const al_task *task, ptrdiff_t begin, ptrdiff_t end);

#if (defined(STACK_VECTORS) || defined(PAIRS_PRODUCTS)) && !REAL_IS_FLOAT16
#define HAS_DEPTHWISE_3X3
#endif

// The depthwise kernels keep a filter, and lists of its rows and taps, on the stack.
enum { MAX_DEPTHWISE_SIDE = 16, MAX_COLUMN_TAPS = 128 };

AL_INLINE ptrdiff_t divide_up(ptrdiff_t n, ptrdiff_t step) { return (n + step - 1) / step; }

// The last vector steps back to end with the channels, so only fewer than a vector are ragged.
AL_INLINE ptrdiff_t first_channel(ptrdiff_t vector, ptrdiff_t channels) {
  return smaller(vector * LANES, larger(channels - LANES, 0));
}

// Slices are as equal as they can be, and the last is among the widest. So the two vectors that
// overlap are in one slice, and no two threads write the same byte.
AL_INLINE ptrdiff_t first_vector(ptrdiff_t slice, ptrdiff_t slices, ptrdiff_t vectors) {
  return slice * vectors / slices;
}

// What turns an 8-bit pixel into a pixel_element.
AL_INLINE uint8_t pixel_flip(const al_step *step) {
  return (step->inputs[AL_IMAGE].dtype == AL_INT8) == (PIXEL_LOWEST < 0) ? 0 : 0x80;
}
AL_INLINE pixel_element zero_pixel(const al_step *step) {
  return (pixel_element)((uint8_t)step->convolution.input_zero ^ pixel_flip(step));
}

// Pixels keep their zero point, so the bias takes its products away.
AL_INLINE int32_t folded_bias(const al_step *step, int32_t bias, const int16_t *filter,
                              ptrdiff_t length) {
  uint32_t sum = 0;
  for (ptrdiff_t k = 0; k < length; k++) sum += (uint32_t)filter[k];
  return (int32_t)((uint32_t)bias - sum * (uint32_t)zero_pixel(step));
}

// What to take from weights that have lost their zero point, so that they fit a weight_element.
AL_INLINE int32_t weight_excess(const al_step *step) {
  const int32_t middle = step->inputs[AL_WEIGHTS].dtype == AL_UINT8 ? 128 : 0;
  return sizeof(weight_element) == 1 ? middle - step->convolution.weight_zero : 0;
}

// What packing may find in 8-bit filters, so that the quickest arithmetic would not be exact.
// Each is judged for the worst pixels that there can be.
enum {
  LARGE_RESULTS = 1,  // a scaled sum may leave int16
  LARGE_SUMS = 2,     // a sum of products may reach 2^22, or wrap round with its bias
  LARGE_PAIRS = 4,    // two products may overflow 16 bits
};

AL_INLINE uint32_t hazards_of(int32_t bias, const int16_t *filter, ptrdiff_t length, float scale) {
  enum { SMALL = 1 << 22, LONGEST = INT32_MAX / UINT8_MAX };
  if (length > LONGEST) return LARGE_RESULTS | LARGE_SUMS;
  int32_t weights = 0;
  for (ptrdiff_t k = 0; k < length; k++) weights += filter[k] < 0 ? -filter[k] : filter[k];
  const float most = fabsf((float)bias) + UINT8_MAX * (float)weights;
  const bool is_small = weights < (SMALL - 256) / 128 && most < 0x1p31f - 4 * SMALL;
  return (is_past_int16(most * scale) ? LARGE_RESULTS : 0) | (is_small ? 0 : LARGE_SUMS);
}

// How a quantised step's sums become its output.
typedef struct {
  byte_rule bytes;
  bool may_overflow;
  bool is_plain;  // the zero point is the lowest byte, and the clamp is the type's own
} output_rule;

AL_INLINE output_rule output_rule_of(const al_step *step, uint64_t hazards) {
  const al_convolution *c = &step->convolution;
  return (output_rule){byte_rule_of(c->output_zero, (int32_t)c->low, (int32_t)c->high),
                       hazards & LARGE_RESULTS,
                       c->low == (float)c->output_zero && c->high - c->low == UINT8_MAX};
}

AL_INLINE vf32 scaled(vsum sum, vf32 scale) { return f32_multiply(sum_to_f32(sum), scale); }

// Four scaled sums become a quarter of the bytes each.
AL_INLINE vu8 narrow_sums(vf32 reals[4], const output_rule *rule) {
  limit_to_int16(reals, 4, rule->may_overflow);
  return round_small_to_bytes(reals, &rule->bytes);
}
