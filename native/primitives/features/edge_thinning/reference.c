// Edge thinning, one pixel at a time: its gradient against those of two neighbours.
#include "primitives/kernel.h"

typedef struct {
  int32_t a, b, length;
  bool signs_differ;
} gradient;

static int32_t held(int32_t value) {
  return abs(value) < AL_MAX_GRADIENT ? abs(value) : AL_MAX_GRADIENT;
}

static gradient gradient_at(const al_task *task, int32_t y, int32_t x) {
  const al_operand *input = &task->step->inputs[0];
  gradient longest = {0};
  if (y < 0 || y >= al_height(input) || x < 0 || x >= al_width(input)) return longest;
  const int16_t *dx = al_row(&task->inputs[0], y), *dy = al_row(&task->inputs[1], y);
  for (int32_t i = x * al_channels(input); i < (x + 1) * al_channels(input); i++) {
    const int32_t a = held(dx[i]), b = held(dy[i]);
    const int32_t length = task->step->edge_thinning.squared ? a * a + b * b : a + b;
    if (length > longest.length) longest = (gradient){a, b, length, (dx[i] < 0) != (dy[i] < 0)};
  }
  return longest;
}

static uint8_t mark_at(const al_task *task, int32_t y, int32_t x) {
  const gradient here = gradient_at(task, y, x);
  if (here.length <= task->step->edge_thinning.low) return 0;
  const int32_t t = here.a * AL_TAN_22_5 >> 16;
  const int32_t down = here.b > t;
  const int32_t right = !down ? 1 : here.b > t + 2 * here.a ? 0 : here.signs_differ ? -1 : 1;
  const int32_t before = gradient_at(task, y - down, x - right).length;
  const int32_t after = gradient_at(task, y + down, x + right).length;
  if (here.length <= before || here.length < after || (here.length == after && down && right))
    return 0;
  return here.length > task->step->edge_thinning.high ? AL_STRONG_MARK : AL_WEAK_MARK;
}

static void run_edge_thinning(const al_task *task) {
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    uint8_t *target = al_row(&task->outputs[0], y);
    for (int32_t x = 0; x < al_width(&task->step->outputs[0]); x++) target[x] = mark_at(task, y, x);
  }
}

const al_kernel al_reference_edge_thinning[] = {
    AL_KERNEL("edge_thinning", al_is_any_step, NULL, NULL, run_edge_thinning),
    {0},
};
