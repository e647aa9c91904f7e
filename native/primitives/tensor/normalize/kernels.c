// Softmax and layer norm, a row at a time.
//
// Each needs three passes over a row. The first copies it to scratch, where it is padded to whole
// vectors and stays in the first-level cache, and the last writes the output. Those two end with a
// vector that steps back, so the tensors are read and written once, with no ragged end.
#include "primitives/loops/tiles.h"
#include "simd/pixels.h"

static bool fills_a_vector(const al_step *step) {
  return al_channels(&step->outputs[0]) >= F32_LANES;
}
static bool is_softmax(const al_step *step) {
  return step->normalize.is_softmax && fills_a_vector(step);
}

static al_kernel_needs needs(const al_step *step) {
  return (al_kernel_needs){.scratch_bytes = ((size_t)al_channels(&step->outputs[0]) + F32_LANES) *
                                            sizeof(float)};
}

#if !defined(AL_PLAN_ONLY)

typedef uint32_t vbits __attribute__((vector_size(sizeof(vf32))));

#define EACH_PADDED_VECTOR for (ptrdiff_t x = 0; x < length; x += F32_LANES)
#define EACH_VECTOR                              \
  for (ptrdiff_t next = 0, x = 0; next < length; \
       next += F32_LANES, x = smaller(next, length - F32_LANES))

AL_INLINE float across_lanes(vf32 vector, bool sums) {
  float lanes[F32_LANES];
  f32_store(lanes, vector);
  _Pragma("GCC unroll 4") for (int half = F32_LANES / 2; half; half /= 2) {
    for (int c = 0; c < half; c++) {
      const float a = lanes[c], b = lanes[half + c];
      lanes[c] = sums ? a + b : a > b ? a : b;
    }
  }
  return lanes[0];
}

// As al_exp, for no positive x, so 2^n is one factor. At the lowest n its bits are those of 0.
AL_INLINE vf32 exp_of_negative(vf32 x) {
  const vf32 rounder = f32_splat(0x1.8p23f + 127);  // leaves n's biased exponent in the low bits
  x = f32_higher(f32_splat(-88), x);
  vf32 power = f32_multiply_add(rounder, x, f32_splat((float)M_LOG2E));
  const vf32 n = f32_subtract(power, rounder);
  vf32 r = f32_multiply_add(x, n, f32_splat(-355.0f / 512));
  r = f32_multiply_add(r, n, f32_splat((float)(355.0 / 512 - M_LN2)));
  static const float taylor[] = {1.0f / 120, 1.0f / 24, 1.0f / 6, 0.5f, 1, 1};
  vf32 series = f32_splat(1.0f / 720);
  _Pragma("GCC unroll 6") for (int k = 0; k < 6; k++) series =
      f32_multiply_add(f32_splat(taylor[k]), series, r);
  vbits bits;
  memcpy(&bits, &power, sizeof bits);
  bits <<= 23;
  memcpy(&power, &bits, sizeof bits);
  return f32_multiply(series, power);
}

static void run_softmax(const al_task *task) {
  const al_step *step = task->step;
  const ptrdiff_t length = al_channels(&step->outputs[0]);
  const vf32 scale = f32_splat(step->normalize.scale), lowest = f32_splat(-INFINITY);
  float *row = task->scratch;
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const float *source = al_row(&task->inputs[0], y);
    const float *mask = step->input_count > 1 ? al_broadcast_row(task, 1, y) : NULL;
    float *target = al_row(&task->outputs[0], y);
    vf32 highest = lowest, sums = f32_splat(0);
    f32_store(row + length, lowest);
    EACH_VECTOR {
      vf32 value = f32_multiply(f32_load(source + x), scale);
      if (mask) value = f32_add(value, f32_load(mask + x));
      f32_store(row + x, value);
      highest = f32_higher(highest, value);
    }
    highest = f32_splat(across_lanes(highest, false));
    EACH_PADDED_VECTOR {
      const vf32 power = exp_of_negative(f32_subtract(f32_load(row + x), highest));
      f32_store(row + x, power);
      sums = f32_add(sums, power);
    }
    const float total = across_lanes(sums, true);
    const vf32 inverse = f32_splat(1 / total);
    EACH_VECTOR f32_store(target + x, f32_multiply(f32_load(row + x), inverse));
    if (step->normalize.drops_nan && total != total)
      memset(target, 0, (size_t)length * sizeof *target);
  }
}

static void run_layer_norm(const al_task *task) {
  const ptrdiff_t length = al_channels(&task->step->outputs[0]);
  const float epsilon = task->step->normalize.epsilon;
  float *row = task->scratch;
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const float *source = al_row(&task->inputs[0], y), *gains = al_broadcast_row(task, 1, y),
                *shifts = al_broadcast_row(task, 2, y);
    float *target = al_row(&task->outputs[0], y);
    vf32 sums = f32_splat(0), squares = f32_splat(0);
    f32_store(row + length, sums);
    EACH_VECTOR f32_store(row + x, f32_load(source + x));
    EACH_PADDED_VECTOR sums = f32_add(sums, f32_load(row + x));
    const vf32 mean = f32_splat(across_lanes(sums, true) / (float)length);
    f32_store(row + length, mean);
    EACH_PADDED_VECTOR {
      const vf32 centred = f32_subtract(f32_load(row + x), mean);
      squares = f32_multiply_add(squares, centred, centred);
    }
    const vf32 inverse =
        f32_splat(1 / sqrtf(across_lanes(squares, true) / (float)length + epsilon));
    EACH_VECTOR {
      const vf32 normal = f32_multiply(f32_subtract(f32_load(row + x), mean), inverse);
      f32_store(target + x, f32_multiply_add(f32_load(shifts + x), normal, f32_load(gains + x)));
    }
  }
}

#endif

const al_kernel AL_KERNELS(normalize)[] = {
    AL_KERNEL("softmax_f32", is_softmax, needs, NULL, run_softmax),
    AL_KERNEL("layer_norm_f32", fills_a_vector, needs, NULL, run_layer_norm),
    {0},
};
