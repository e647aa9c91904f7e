// The box mean in running sums, whose time does not depend on the window's size.
//
// One row of column sums follows the window down the image: each step adds the row that enters and
// takes away the one that leaves. A second row has the running sums of those, so a window's sum is
// the difference of two. They wrap round, which leaves the difference right.
#include "primitives/loops/borders.h"
#include "simd/statistics.h"

// In elements, with the border's columns, and room for a last whole vector.
static ptrdiff_t sums_length(const al_step *step) {
  const al_operand *input = &step->inputs[0];
  return round_up(((ptrdiff_t)al_width(input) + step->box.width) * al_channels(input), 16) + 16;
}

static al_kernel_needs needs(const al_step *step) {
  return (al_kernel_needs){.state_bytes = constant_row_bytes(&step->inputs[0], &step->box.border),
                           .scratch_bytes = 2 * sizeof(uint32_t) * (size_t)sums_length(step)};
}

static void prepare(const al_step *step, void *state) {
  write_constant_row(&step->inputs[0], &step->box.border, state);
}

static void add_row(uint32_t *restrict columns, const uint8_t *row, ptrdiff_t length) {
  for (ptrdiff_t x = 0; x < length; x++) columns[x] += row[x];
}

static void exchange_rows(uint32_t *restrict columns, const uint8_t *entering,
                          const uint8_t *leaving, ptrdiff_t length) {
  for (ptrdiff_t x = 0; x < length; x++) columns[x] += (uint32_t)(entering[x] - leaving[x]);
}

static void fill(uint32_t *columns, int32_t count, uint32_t sum) {
  for (int32_t x = 0; x < count; x++) columns[x] = sum;
}

// running[i] becomes the sum of the columns before i, in its channel.
AL_INLINE void sum_along(uint32_t *restrict running, const uint32_t *columns, ptrdiff_t length,
                         ptrdiff_t channels) {
  if (channels == 1) {
    vrunning before = {0};
    for (ptrdiff_t x = 0; x < length; x += RUNNING_LANES)
      before = running_sums(running + x + 1, columns + x, before);
  } else if (channels <= 4) {  // a pixel at a time, whose spare lane the next one overwrites
    uint32_t sums[4] = {0};
    for (ptrdiff_t x = 0; x < length; x += channels) {
      for (int c = 0; c < 4; c++) sums[c] += columns[x + c];
      memcpy(running + x + channels, sums, sizeof sums);
    }
  } else {
    for (ptrdiff_t x = 0; x < length; x++) running[x + channels] = running[x] + columns[x];
  }
}

// Half a unit more keeps a quotient 0.5 / area from any whole number, which up to this area is more
// than float32's error. Past it, float32 finds the quotient to within one, and the rest corrects
// it.
enum { EXACT_AREA = 16000 };

static void divide_row(uint8_t *restrict target, const uint32_t *starts, const uint32_t *ends,
                       ptrdiff_t length, int32_t area) {
  if (area <= EXACT_AREA) {
    const float inverse = 1 / (float)area, half = (float)(area / 2) + 0.5f;
    for (ptrdiff_t x = 0; x < length; x++)
      target[x] = (uint8_t)(int32_t)(((float)(int32_t)(ends[x] - starts[x]) + half) * inverse);
    return;
  }
  const float twice_inverse = 2 / (float)area;
  for (ptrdiff_t x = 0; x < length; x++) {
    const uint32_t sum = ends[x] - starts[x] + (uint32_t)area / 2;
    const int32_t guess = (int32_t)((float)(int32_t)(sum >> 1) * twice_inverse);
    const int32_t rest = (int32_t)(sum - (uint32_t)guess * (uint32_t)area);
    target[x] = (uint8_t)(guess + (rest >= area) - (rest < 0));
  }
}

static void run(const al_task *task) {
  const al_operand *input = &task->step->inputs[0];
  const al_box box = task->step->box;
  const al_border_mode mode = box.border.mode;
  const ptrdiff_t length = al_row_length(input), channels = al_channels(input),
                  room = sums_length(task->step), reach = box.width * channels;
  const int32_t above = box.height / 2, below = (box.height - 1) / 2, width = al_width(input);
  const al_range left = {-(box.width / 2), 0}, right = {width, width + (box.width - 1) / 2};
  const uint32_t constant =
      mode == AL_BORDER_CONSTANT ? (uint32_t)box.height * (uint32_t)box.border.value : 0;
  uint32_t *padded = memset(task->scratch, 0, 2 * sizeof(uint32_t) * (size_t)room);
  uint32_t *columns = padded - left.begin * channels, *running = padded + room;
  for (int32_t y = task->rows.begin - above; y <= task->rows.begin + below; y++)
    add_row(columns, input_row(task, mode, y, task->state), length);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    if (y > task->rows.begin) {
      exchange_rows(columns, input_row(task, mode, y + below, task->state),
                    input_row(task, mode, y - above - 1, task->state), length);
    }
    if (mode == AL_BORDER_REPLICATE && channels == 1) {
      fill(padded, -left.begin, columns[0]);
      fill(columns + width, right.end - width, columns[width - 1]);
    } else {
      extend_row(columns, input, mode, left, &constant, sizeof constant);
      extend_row(columns, input, mode, right, &constant, sizeof constant);
    }
    sum_along(running, padded, length + reach - channels, channels);
    divide_row(al_row(&task->outputs[0], y), running, running + reach, length,
               box.height * box.width);
  }
}

const al_kernel AL_KERNELS(box)[] = {
    AL_KERNEL("box_running_u8", al_is_any_step, needs, prepare, run),
    {0},
};
