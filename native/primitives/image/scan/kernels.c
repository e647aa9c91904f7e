// The scan. A row of scratch holds the sum of each column so far, and an output row is its running
// sum. A band that starts lower down first adds up the rows above it, which is cheap beside writing
// an output row, so threads need nothing from each other.
#include "primitives/loops/prefetch.h"
#include "simd/statistics.h"

static al_kernel_needs needs(const al_step *step) {
  return (al_kernel_needs){.scratch_bytes = (size_t)al_row_length(&step->inputs[0]) * 4};
}

AL_INLINE void add_row(al_dtype dtype, void *restrict columns, const void *row, ptrdiff_t length) {
  uint32_t *whole = columns;
  if (dtype == AL_UINT8) {
    for (ptrdiff_t x = 0; x < length; x++) whole[x] += ((const uint8_t *)row)[x];
  } else if (dtype == AL_INT32) {
    for (ptrdiff_t x = 0; x < length; x++) whole[x] += ((const uint32_t *)row)[x];
  } else {
    for (ptrdiff_t x = 0; x < length; x++) ((float *)columns)[x] += ((const float *)row)[x];
  }
}

enum { ROWS_AT_ONCE = 8 };

// Returns how many rows it has added: bytes are summed in 16 bits first.
static int32_t add_bytes_above(const al_task *task, uint32_t *restrict columns, ptrdiff_t length) {
  int32_t y = 0;
  for (; y + ROWS_AT_ONCE < task->rows.begin; y += ROWS_AT_ONCE) {
    const uint8_t *rows[ROWS_AT_ONCE];
    for (int k = 0; k < ROWS_AT_ONCE; k++) rows[k] = al_row(&task->inputs[0], y + k);
    INDEPENDENT for (ptrdiff_t x = 0; x < length; x++) {
      uint16_t sum = 0;
      for (int k = 0; k < ROWS_AT_ONCE; k++) sum += rows[k][x];
      columns[x] += sum;
    }
  }
  return y;
}

// From element `x` on.
static void sum_integers(uint32_t *target, const uint32_t *columns, ptrdiff_t x, ptrdiff_t length,
                         ptrdiff_t channels) {
  for (ptrdiff_t c = x; c < x + channels; c++) {
    uint32_t sum = target[c];
    for (ptrdiff_t i = c; i < length; i += channels) target[i + channels] = sum += columns[i];
  }
}

// Adds a row of one channel of integers to the columns, a piece at a time, and sums each piece at
// once, so that writing to memory never pauses. Returns how far the whole pieces reach.
AL_INLINE ptrdiff_t add_and_sum(al_dtype dtype, const void *row, uint32_t *columns,
                                uint32_t *target, ptrdiff_t length) {
  enum { PIECE = 64 };
  ptrdiff_t x = 0;
  for (vrunning before = {0}; x + PIECE <= length; x += PIECE) {
    add_row(dtype, columns + x, at(row, (size_t)x * (dtype == AL_UINT8 ? 1 : 4)), PIECE);
    prefetch_ahead(target + x, PREFETCH_DISTANCE, PIECE * sizeof *target);
#pragma GCC unroll 4
    for (int i = 0; i < PIECE; i += RUNNING_LANES)
      before = running_sums(target + x + i + 1, columns + x + i, before);
  }
  return x;
}

static void sum_floats(float *target, const float *columns, ptrdiff_t length, ptrdiff_t channels) {
  for (ptrdiff_t c = 0; c < channels; c++) {
    float sum = 0;
    for (ptrdiff_t i = c; i < length; i += channels) target[i + channels] = sum += columns[i];
  }
}

static void run(const al_task *task) {
  const al_operand *input = &task->step->inputs[0];
  const ptrdiff_t length = al_row_length(input), channels = al_channels(input);
  void *columns = memset(task->scratch, 0, (size_t)length * 4);
  int32_t added = input->dtype == AL_UINT8 ? add_bytes_above(task, columns, length) : 0;
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    for (; added < y - 1; added++)
      add_row(input->dtype, columns, al_row(&task->inputs[0], added), length);
    void *target = memset(al_row(&task->outputs[0], y), 0, (size_t)channels * 4);
    ptrdiff_t done = 0;
    if (added < y) {
      const void *row = al_row(&task->inputs[0], added++);
      if (channels == 1 && input->dtype != AL_FLOAT32)
        done = add_and_sum(input->dtype, row, columns, target, length);
      add_row(input->dtype, at(columns, (size_t)done * 4),
              at(row, (size_t)done * al_dtype_size(input->dtype)), length - done);
    }
    if (input->dtype == AL_FLOAT32) {
      sum_floats(target, columns, length, channels);
    } else {
      sum_integers(target, columns, done, length, channels);
    }
  }
}

const al_kernel AL_KERNELS(scan)[] = {
    AL_KERNEL("scan", al_is_any_step, needs, NULL, run),
    {0},
};
