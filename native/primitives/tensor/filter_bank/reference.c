// A filter bank in the memory of one frame. Its n real samples are transformed as n / 2 complex
// numbers, by a radix-2 Fourier transform in float32, which a microcontroller has in hardware. The
// bins' strengths then take the place of those numbers, and the bands sum them.

#include "primitives/kernel.h"

typedef struct {
  float re, im;
} complex_number;

static complex_number times(complex_number a, complex_number b) {
  return (complex_number){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static float windowed(const al_step *step, const void *sound, ptrdiff_t first, ptrdiff_t i) {
  if (i >= step->filter_bank.frame) return 0;
  const float *window = al_table_at(step, step->filter_bank.window);
  return window[i] * (step->inputs[0].dtype == AL_INT16 ? (float)((const int16_t *)sound)[first + i]
                                                        : ((const float *)sound)[first + i]);
}

// Each pair of samples goes to the place whose index has its bits in reverse.
static void load_frame(const al_step *step, const void *sound, ptrdiff_t first, complex_number *z) {
  const ptrdiff_t count = step->filter_bank.length / 2;
  for (ptrdiff_t i = 0, place = 0; i < count; i++) {
    z[place].re = windowed(step, sound, first, 2 * i);
    z[place].im = windowed(step, sound, first, 2 * i + 1);
    ptrdiff_t bit = count / 2;
    for (; place & bit; bit /= 2) place ^= bit;
    place ^= bit;
  }
}

static void transform(complex_number *z, ptrdiff_t count, const complex_number *roots) {
  for (ptrdiff_t half = 1; half < count; half *= 2) {
    for (ptrdiff_t k = 0; k < half; k++) {
      const complex_number root = roots[k * (count / half)];
      for (ptrdiff_t i = k; i < count; i += 2 * half) {
        const complex_number a = z[i], b = times(z[i + half], root);
        z[i] = (complex_number){a.re + b.re, a.im + b.im};
        z[i + half] = (complex_number){a.re - b.re, a.im - b.im};
      }
    }
  }
}

// The symmetry of a real transform separates those of the even and of the odd samples.
static float strength(complex_number a, complex_number b, complex_number root, bool squares) {
  const complex_number odd = times((complex_number){a.im + b.im, b.re - a.re}, root);
  const float re = (a.re + b.re + odd.re) / 2, im = (a.im - b.im + odd.im) / 2;
  return squares ? re * re + im * im : sqrtf(re * re + im * im);
}

// Leaves the strength of bin k, up to k = count, in z[k].re.
static void find_strengths(complex_number *z, ptrdiff_t count, const complex_number *roots,
                           bool squares) {
  z[count] = z[0];
  for (ptrdiff_t k = 0; k <= count / 2; k++) {
    const complex_number a = z[k], b = z[count - k];
    z[k].re = strength(a, b, roots[k], squares);
    z[count - k].re = strength(b, a, roots[count - k], squares);
  }
}

static al_kernel_needs needs(const al_step *step) {
  return (al_kernel_needs){.scratch_bytes =
                               ((size_t)step->filter_bank.length / 2 + 1) * sizeof(complex_number)};
}

static void run(const al_task *task) {
  const al_step *step = task->step;
  const al_filter_bank *bank = &step->filter_bank;
  const complex_number *roots = al_table_at(step, bank->roots);
  complex_number *z = task->scratch;
  float *target = al_row(&task->outputs[0], 0);
  for (ptrdiff_t frame = 0; frame < al_width(&step->outputs[0]); frame++) {
    load_frame(step, al_row(&task->inputs[0], 0), frame * bank->hop, z);
    transform(z, bank->length / 2, roots);
    find_strengths(z, bank->length / 2, roots, bank->squares);
    const int32_t *span = al_table_at(step, bank->spans);
    const float *weight = al_table_at(step, bank->weights);
    for (int32_t band = 0; band < al_channels(&step->outputs[0]); band++, span += 2) {
      float sum = 0;
      for (int32_t k = span[0]; k < span[0] + span[1]; k++) sum += *weight++ * z[k].re;
      *target++ = sum;
    }
  }
}

const al_kernel al_reference_filter_bank[] = {
    AL_KERNEL("filter_bank_f32", al_is_any_step, needs, NULL, run),
    {0},
};
