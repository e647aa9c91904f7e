// The maximum, mean or sum of int8 windows, a row of a window at a time and several channels at
// once.
//
// Maxima grow in the output, and sums in scratch. So a global pool can stop after any row and go on
// in a later call, and its input need never be whole.
#include "primitives/tensor/reduce/cortex_m/pooling.h"

static void take_maxima(int8_t *best, const int8_t *first, int32_t count, int32_t channels) {
  const int8_t *end = first + count * channels;
  int32_t c = 0;
  for (; c + BYTE_LANES <= channels; c += BYTE_LANES) {
    vbytes v = bytes_load(best + c);
    for (const int8_t *p = first; p < end; p += channels) v = bytes_max(v, bytes_load(p + c));
    bytes_store(best + c, v);
  }
  for (; c < channels; c++) {
    int8_t value = best[c];
    for (const int8_t *p = first; p < end; p += channels) value = p[c] > value ? p[c] : value;
    best[c] = value;
  }
}

static void take_sums(int32_t *sums, const int8_t *first, int32_t count, int32_t channels) {
  int32_t c = 0;
  for (; c + SUM_LANES <= channels; c += SUM_LANES)
    sum_pixels(sums + c, first + c, count, channels);
  for (; c < channels; c++) {
    for (int32_t x = 0; x < count; x++) sums[c] += first[x * channels + c];
  }
}

// Adding the float just under a half, and then dropping the fraction, rounds half away from zero.
static int32_t round_away(float real) {
  const float limited = real < -1024 ? -1024 : real > 1024 ? 1024 : real;
  return (int32_t)(limited + (real < 0 ? -0x1.fffffep-2f : 0x1.fffffep-2f));
}

static void write_sums(const al_reduce *given, const int32_t *sums, int32_t count, int8_t *target,
                       int32_t channels) {
  const al_reduce reduce = *given;
  const int32_t divisor = reduce.reduction == AL_REDUCE_MEAN ? count : 1;
  for (int32_t c = 0; c < channels; c++) {
    if (reduce.factor == 0) {
      target[c] = (int8_t)((sums[c] + (sums[c] < 0 ? -divisor : divisor) / 2) / divisor);
    } else {
      const float centred = (float)(sums[c] - count * reduce.input_zero_point);
      const int32_t whole = round_away(centred * reduce.factor / (float)divisor);
      target[c] = shift_to_byte(whole, reduce.output_zero_point);
    }
  }
}

static void run(const al_task *task) {
  const al_step *step = task->step;
  const int32_t channels = al_channels(&step->outputs[0]);
  const bool sums = al_sums(step->reduce.reduction);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const al_range rows = al_reduced_rows(step, y), taken = is_global(step) ? task->slices : rows;
    int8_t *target = al_row(&task->outputs[0], y);
    for (int32_t x = 0; x < al_width(&step->outputs[0]); x++, target += channels) {
      const al_range columns = al_reduced_columns(step, x);
      const int32_t count = columns.end - columns.begin;
      if (taken.begin == rows.begin) {
        if (sums) memset(task->scratch, 0, (size_t)channels * sizeof(int32_t));
        if (!sums) memset(target, INT8_MIN, (size_t)channels);
      }
      for (int32_t row = taken.begin; row < taken.end; row++) {
        const int8_t *first =
            (const int8_t *)al_row(&task->inputs[0], row) + columns.begin * channels;
        if (sums) take_sums(task->scratch, first, count, channels);
        if (!sums) take_maxima(target, first, count, channels);
      }
      if (sums && taken.end == rows.end)
        write_sums(&step->reduce, task->scratch, count * (rows.end - rows.begin), target, channels);
    }
  }
}

const al_kernel AL_EXPORTED(pool_i8) = {.run = run};
