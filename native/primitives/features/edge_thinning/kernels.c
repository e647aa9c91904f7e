// Marks the pixels where a gradient is longer than at both neighbours along its direction.
//
// The lengths of three rows of gradients take turns in scratch, between columns of zeros.
// A pixel then picks its rivals by selecting, not branching, so the compiler turns each loop into
// vectors: of 16-bit lanes for a + b, and of 32-bit lanes for squares.
#include "primitives/kernel.h"
#include "primitives/loops/tiles.h"

enum { ROWS = 3, BLOCK = 64 };

typedef struct {
  void *lengths;
  const int16_t *dx, *dy;
} gradient_row;

// Each row has its lengths and, for several channels, the dx and dy of the longest.
static size_t part_bytes(const al_step *step) {
  return (size_t)round_up(al_width(&step->inputs[0]) * 4 + 2 * AL_ALIGNMENT, AL_ALIGNMENT);
}

static al_kernel_needs needs(const al_step *step) {
  return (al_kernel_needs){.scratch_bytes = ROWS * 2 * part_bytes(step)};
}

AL_INLINE int16_t held(int16_t value) {
  const uint16_t size = (uint16_t)__builtin_abs(value);
  return (int16_t)(size < AL_MAX_GRADIENT ? size : AL_MAX_GRADIENT);
}

AL_INLINE int32_t length_of(int16_t dx, int16_t dy, bool squared) {
  const int16_t a = held(dx), b = held(dy);
  return squared ? a * a + b * b : (int16_t)(a + b);
}

AL_INLINE void pick_longest(gradient_row *row, int16_t *picked, ptrdiff_t width, ptrdiff_t channels,
                            bool squared) {
  const int16_t *all_dx = row->dx, *all_dy = row->dy;
  INDEPENDENT for (ptrdiff_t x = 0; x < width; x++) {
    int16_t dx = all_dx[x * channels], dy = all_dy[x * channels];
    for (ptrdiff_t c = 1; c < channels; c++) {
      const int16_t other_dx = all_dx[x * channels + c], other_dy = all_dy[x * channels + c];
      const bool longer = length_of(other_dx, other_dy, squared) > length_of(dx, dy, squared);
      dx = longer ? other_dx : dx;
      dy = longer ? other_dy : dy;
    }
    picked[x] = dx;
    picked[width + x] = dy;
  }
  row->dx = picked;
  row->dy = picked + width;
}

AL_INLINE gradient_row measure_row(const al_task *task, int32_t y, bool squared) {
  const al_operand *input = &task->step->inputs[0];
  const ptrdiff_t width = al_width(input);
  const size_t part = part_bytes(task->step);
  void *own = at(task->scratch, (size_t)(y + 1) % ROWS * 2 * part);
  gradient_row row = {.lengths = at(own, AL_ALIGNMENT)};
  if (y < 0 || y >= al_height(input)) {
    memset(own, 0, part);
    return row;
  }
  row.dx = al_row(&task->inputs[0], y);
  row.dy = al_row(&task->inputs[1], y);
  if (al_channels(input) == 3) {
    pick_longest(&row, at(own, part), width, 3, squared);
  } else if (al_channels(input) > 1) {
    pick_longest(&row, at(own, part), width, al_channels(input), squared);
  }
  INDEPENDENT for (ptrdiff_t x = 0; x < width; x++) {
    if (squared) {
      ((int32_t *)row.lengths)[x] = length_of(row.dx[x], row.dy[x], true);
    } else {
      ((int16_t *)row.lengths)[x] = (int16_t)length_of(row.dx[x], row.dy[x], false);
    }
  }
  return row;
}

// Marks the pixels from `begin` to `end`, unless none is over `low`. C has no other way to write
// one loop for lanes of two widths.
#define DEFINE_MARK(name, lane)                                                                 \
  AL_INLINE void name(const gradient_row *rows, ptrdiff_t begin, ptrdiff_t end, lane low,       \
                      lane high, uint8_t *marks) {                                              \
    const lane *above = rows[0].lengths, *here = rows[1].lengths, *below = rows[2].lengths;     \
    const int16_t *dx = rows[1].dx, *dy = rows[1].dy;                                           \
    lane longest = 0;                                                                           \
    for (ptrdiff_t x = begin; x < end; x++) longest = here[x] > longest ? here[x] : longest;    \
    if (longest <= low) {                                                                       \
      memset(marks + begin, 0, (size_t)(end - begin));                                          \
      return;                                                                                   \
    }                                                                                           \
    INDEPENDENT for (ptrdiff_t x = begin; x < end; x++) {                                       \
      const int16_t a = held(dx[x]), b = held(dy[x]), signs = dx[x] ^ dy[x];                    \
      const int16_t t = (int16_t)(a * AL_TAN_22_5 >> 16), steep = (int16_t)(t + 2 * a);         \
      const lane length = here[x], left = here[x - 1], right = (lane)(here[x + 1] - 1);         \
      const lane up = above[x], down = (lane)(below[x] - 1);                                    \
      const lane up_left = above[x - 1], up_right = above[x + 1];                               \
      const lane down_left = below[x - 1], down_right = below[x + 1];                           \
      lane before = signs < 0 ? up_right : up_left, after = signs < 0 ? down_left : down_right; \
      before = b > steep ? up : before;                                                         \
      after = b > steep ? down : after;                                                         \
      before = b > t ? before : left;                                                           \
      after = b > t ? after : right;                                                            \
      const lane rival = before > after ? before : after, bar = rival > low ? rival : low;      \
      const lane mark = length > high ? AL_STRONG_MARK : AL_WEAK_MARK;                          \
      marks[x] = (uint8_t)(length > bar ? mark : 0);                                            \
    }                                                                                           \
  }

DEFINE_MARK(mark_sums, int16_t)
DEFINE_MARK(mark_squares, int32_t)

AL_INLINE void mark(const gradient_row *rows, ptrdiff_t x, ptrdiff_t count,
                    al_edge_thinning thinning, bool squared, uint8_t *marks) {
  if (squared) {
    mark_squares(rows, x, x + count, thinning.low, thinning.high, marks);
  } else {
    mark_sums(rows, x, x + count, (int16_t)smaller(thinning.low, INT16_MAX),
              (int16_t)smaller(thinning.high, INT16_MAX), marks);
  }
}

AL_INLINE void run_rows(const al_task *task, bool squared) {
  const al_edge_thinning thinning = task->step->edge_thinning;
  const ptrdiff_t width = al_width(&task->step->outputs[0]);
  memset(task->scratch, 0, needs(task->step).scratch_bytes);
  gradient_row rows[ROWS] = {0};
  for (int32_t y = task->rows.begin - 2; y < task->rows.end; y++) {
    rows[0] = rows[1];
    rows[1] = rows[2];
    rows[2] = measure_row(task, y + 1, squared);
    if (y < task->rows.begin) continue;
    uint8_t *marks = al_row(&task->outputs[0], y);
    FOR_EACH_OVERLAPPING_TILE(width, BLOCK, mark(rows, x, count, thinning, squared, marks));
  }
}

static bool squares(const al_step *step) { return step->edge_thinning.squared; }
static void run_l2(const al_task *task) { run_rows(task, true); }
static void run_l1(const al_task *task) { run_rows(task, false); }

const al_kernel AL_KERNELS(edge_thinning)[] = {
    AL_KERNEL("edge_thinning_l2", squares, needs, NULL, run_l2),
    AL_KERNEL("edge_thinning_l1", al_is_any_step, needs, NULL, run_l1),
    {0},
};
