// Ridges and arcs, one pixel at a time.
#include "cpu/features.h"

#include <stdlib.h>

#include "cpu/kernel_lists.h"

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
    const int32_t length = task->step->ridges.squared ? a * a + b * b : a + b;
    if (length > longest.length) longest = (gradient){a, b, length, (dx[i] < 0) != (dy[i] < 0)};
  }
  return longest;
}

static uint8_t mark_at(const al_task *task, int32_t y, int32_t x) {
  const gradient here = gradient_at(task, y, x);
  if (here.length <= task->step->ridges.low) return 0;
  const int32_t t = here.a * AL_TAN_22_5 >> 16;
  const int32_t down = here.b > t;
  const int32_t right = !down ? 1 : here.b > t + 2 * here.a ? 0 : here.signs_differ ? -1 : 1;
  const int32_t before = gradient_at(task, y - down, x - right).length;
  const int32_t after = gradient_at(task, y + down, x + right).length;
  if (here.length <= before || here.length < after || (here.length == after && down && right))
    return 0;
  return here.length > task->step->ridges.high ? AL_STRONG_MARK : AL_WEAK_MARK;
}

static uint8_t score_at(const al_task *task, int32_t y, int32_t x) {
  const uint8_t *middle = al_row(&task->inputs[0], y + AL_ARC_RADIUS);
  int differences[AL_CIRCLE], widest = 0;
  for (int k = 0; k < AL_CIRCLE; k++) {
    const uint8_t *row = al_row(&task->inputs[0], y + al_circle[k][1]);
    differences[k] = row[x + al_circle[k][0]] - middle[x + AL_ARC_RADIUS];
  }
  for (int sign = -1; sign <= 1; sign += 2) {
    for (int start = 0; start < AL_CIRCLE; start++) {
      int margin = UINT8_MAX;
      for (int k = start; k < start + AL_ARC && margin > widest; k++) {
        const int difference = sign * differences[k % AL_CIRCLE];
        if (difference < margin) margin = difference;
      }
      if (margin > widest) widest = margin;
    }
  }
  return widest > task->step->arcs.threshold ? (uint8_t)(widest - 1) : 0;
}

static void fill(const al_task *task, uint8_t (*pixel)(const al_task *, int32_t, int32_t)) {
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    uint8_t *target = al_row(&task->outputs[0], y);
    for (int32_t x = 0; x < al_width(&task->step->outputs[0]); x++) target[x] = pixel(task, y, x);
  }
}

static void run_ridges(const al_task *task) { fill(task, mark_at); }
static void run_arcs(const al_task *task) { fill(task, score_at); }

const al_kernel al_reference_ridges[] = {
    {"ridges", AL_PRIMITIVE_RIDGES, al_is_any_step, .run = run_ridges},
    {0},
};

const al_kernel al_reference_arcs[] = {
    {"arcs", AL_PRIMITIVE_ARCS, al_is_any_step, .run = run_arcs},
    {0},
};
