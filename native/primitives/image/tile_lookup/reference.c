// The tile lookup, one pixel at a time.

#include "primitives/image/tile_lookup/neighbours.h"

static float blend(float first, float next, float weight) {
  return first * (1 - weight) + next * weight;
}

static float blend_across(const al_task *task, int32_t y, al_tile_pair across, uint8_t level) {
  return blend(al_tile_table(task, y, across.first)[level],
               al_tile_table(task, y, across.next)[level], across.weight);
}

static void run(const al_task *task) {
  const al_operand *tables = &task->step->inputs[1];
  const al_tile_lookup *tile = &task->step->tile_lookup;
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const al_tile_pair down = al_tiles_around(y, tile->tile_height, al_height(tables));
    const uint8_t *source = al_row(&task->inputs[0], y);
    uint8_t *target = al_row(&task->outputs[0], y);
    for (int32_t x = 0; x < al_width(&task->step->inputs[0]); x++) {
      const al_tile_pair across = al_tiles_around(x, tile->tile_width, al_width(tables));
      const float upper = blend_across(task, down.first, across, source[x]),
                  lower = blend_across(task, down.next, across, source[x]);
      target[x] = (uint8_t)rintf(blend(upper, lower, down.weight));
    }
  }
}

const al_kernel al_reference_tile_lookup[] = {
    AL_KERNEL("tile_lookup", al_is_any_step, NULL, NULL, run),
    {0},
};
