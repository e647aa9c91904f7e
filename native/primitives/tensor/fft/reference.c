// A radix-2 Fourier transform in double precision: along each row, then down each column of the
// result. A row of n real numbers is transformed as n / 2 complex ones, which halves the work.

#include "primitives/kernel.h"
#include "primitives/operands.h"

typedef struct {
  double re, im;
} complex_number;

// exp(-2 pi i k / period) for k from 0 to period / 2.
typedef struct {
  int64_t period;
  complex_number roots[];
} root_table;

static complex_number times(complex_number a, complex_number b) {
  return (complex_number){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static ptrdiff_t longest_side(const al_step *step) {
  const int32_t rows = al_width(&step->outputs[0]);
  return rows > step->fft.length ? rows : step->fft.length;
}

static al_kernel_needs needs(const al_step *step) {
  const size_t side = (size_t)longest_side(step);
  return (al_kernel_needs){
      .state_bytes = sizeof(root_table) + (side / 2 + 1) * sizeof(complex_number),
      .scratch_bytes = side * sizeof(complex_number)};
}

static void prepare(const al_step *step, void *state) {
  root_table *table = state;
  table->period = longest_side(step);
  for (ptrdiff_t k = 0; k <= table->period / 2; k++) {
    const double angle = -2 * M_PI * (double)k / (double)table->period;
    table->roots[k] = (complex_number){cos(angle), sin(angle)};
  }
}

static void reverse_index_bits(complex_number *z, ptrdiff_t count) {
  for (ptrdiff_t i = 1, j = 0; i < count; i++) {
    ptrdiff_t bit = count / 2;
    for (; j & bit; bit /= 2) j ^= bit;
    j ^= bit;
    if (i >= j) continue;
    const complex_number held = z[i];
    z[i] = z[j];
    z[j] = held;
  }
}

static void transform(complex_number *z, ptrdiff_t count, const root_table *table) {
  reverse_index_bits(z, count);
  for (ptrdiff_t half = 1; half < count; half *= 2) {
    const ptrdiff_t stride = table->period / (2 * half);
    for (complex_number *even = z; even < z + count; even += 2 * half) {
      for (ptrdiff_t k = 0; k < half; k++) {
        const complex_number a = even[k], b = times(even[half + k], table->roots[k * stride]);
        even[k] = (complex_number){a.re + b.re, a.im + b.im};
        even[half + k] = (complex_number){a.re - b.re, a.im - b.im};
      }
    }
  }
}

// `source` has the first `given` of the `length` numbers; the others are zero.
static void transform_row(const float *source, ptrdiff_t given, ptrdiff_t length, float *target,
                          complex_number *z, const root_table *table) {
  if (length == 1) {
    target[0] = given ? source[0] : 0;
    target[1] = 0;
    return;
  }
  const ptrdiff_t half = length / 2, stride = table->period / length;
  for (ptrdiff_t k = 0; k < half; k++) {
    z[k].re = 2 * k < given ? source[2 * k] : 0;
    z[k].im = 2 * k + 1 < given ? source[2 * k + 1] : 0;
  }
  transform(z, half, table);
  // The symmetry of a real transform separates those of the even and of the odd numbers.
  for (ptrdiff_t k = 0; k <= half; k++) {
    const complex_number a = z[k & (half - 1)], b = z[(half - k) & (half - 1)];
    const complex_number odd =
        times((complex_number){a.im + b.im, b.re - a.re}, table->roots[k * stride]);
    target[2 * k] = (float)((a.re + b.re + odd.re) / 2);
    target[2 * k + 1] = (float)((a.im - b.im + odd.im) / 2);
  }
}

static void run(const al_task *task) {
  const al_operand *input = &task->step->inputs[0], *output = &task->step->outputs[0];
  const float *source = al_row(&task->inputs[0], 0);
  float *target = al_row(&task->outputs[0], 0);
  complex_number *z = task->scratch;
  const ptrdiff_t rows = al_width(output), pitch = al_channels(output);
  for (ptrdiff_t y = 0; y < rows; y++) {
    const ptrdiff_t given = y < al_width(input) ? al_channels(input) : 0;
    transform_row(source + y * given, given, task->step->fft.length, target + y * pitch, z,
                  task->state);
  }
  for (float *column = target; rows > 1 && column < target + pitch; column += 2) {
    for (ptrdiff_t y = 0; y < rows; y++)
      z[y] = (complex_number){column[y * pitch], column[y * pitch + 1]};
    transform(z, rows, task->state);
    for (ptrdiff_t y = 0; y < rows; y++) {
      column[y * pitch] = (float)z[y].re;
      column[y * pitch + 1] = (float)z[y].im;
    }
  }
}

const al_kernel al_reference_fft[] = {
    AL_KERNEL("fft_f32", al_is_any_step, needs, prepare, run),
    {0},
};
