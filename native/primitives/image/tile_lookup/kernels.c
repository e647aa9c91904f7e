// The tile lookup, a row at a time, with no gather.
//
// Between the centres of two tiles, all pixels of a row use the same four tables. Each such stretch
// is shuffled through each table in turn, into four rows of scratch. One pass then blends those in
// float32, with the columns' weights from the state.
#include "primitives/image/tile_lookup/neighbours.h"
#include "primitives/loops/activations.h"
#include "simd/pixels.h"

// With room for a vector that starts at the last pixel.
static ptrdiff_t padded_width(const al_step *step) {
  return round_up(al_width(&step->inputs[0]), U8_LANES) + U8_LANES;
}

// The state has each column's weight, and then the column at which each tile's stretch ends.
static al_kernel_needs needs(const al_step *step) {
  return (al_kernel_needs){
      .state_bytes = 4 * (size_t)(padded_width(step) + al_width(&step->inputs[1]) + 1),
      .scratch_bytes = 4 * (size_t)padded_width(step)};
}

// Stretch k blends tiles k - 1 and k. The first and the last have one tile.
static void prepare(const al_step *step, void *state) {
  const int32_t tiles = al_width(&step->inputs[1]);
  float *weights = state;
  int32_t *ends = (int32_t *)(weights + padded_width(step));
  for (int32_t x = 0; x < al_width(&step->inputs[0]); x++) {
    const al_tile_pair pair = al_tiles_around(x, step->tile_lookup.tile_width, tiles + 1);
    weights[x] = pair.weight;
    ends[pair.next] = x + 1;
  }
}

// Whole vectors are stored, and the next stretch overwrites what lies past this one.
AL_INLINE void look_up_stretch(const uint8_t *entries, const uint8_t *row, uint8_t *target,
                               ptrdiff_t begin, ptrdiff_t end, ptrdiff_t width) {
  const byte_table table = byte_table_load(entries);
  for (ptrdiff_t x = begin; x < end; x += U8_LANES) {
    tile_stage stage;
    const uint8_t *levels = readable(row + x, smaller(width - x, U8_LANES), U8_LANES, 1, &stage);
    u8_store(target + x, u8_lookup(&table, u8_load(levels)));
  }
}

AL_INLINE vf32 blend(vf32 first, vf32 next, vf32 weight) {
  return f32_add(f32_multiply(first, f32_subtract(f32_splat(1), weight)),
                 f32_multiply(next, weight));
}

AL_INLINE void blend_vector(const uint8_t *found, ptrdiff_t pitch, const float *across, float down,
                            uint8_t *target, ptrdiff_t count) {
  vf32 blends[4];
  for (int i = 0; i < 4; i++) {
    const uint8_t *p = found + i * F32_LANES;
    const vf32 weight = f32_load(across + i * F32_LANES);
    blends[i] = blend(blend(f32_load_u8(p), f32_load_u8(p + pitch), weight),
                      blend(f32_load_u8(p + 2 * pitch), f32_load_u8(p + 3 * pitch), weight),
                      f32_splat(down));
  }
  const vu8 levels = u8_round(blends);
  store_u8_tile(target, count, &levels, 1);
}

static void run(const al_task *task) {
  const al_step *step = task->step;
  const ptrdiff_t width = al_width(&step->inputs[0]), pitch = padded_width(step);
  const int32_t tiles = al_width(&step->inputs[1]);
  const float *weights = task->state;
  const int32_t *ends = (const int32_t *)(weights + pitch);
  uint8_t *found = task->scratch;
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const al_tile_pair down =
        al_tiles_around(y, step->tile_lookup.tile_height, al_height(&step->inputs[1]));
    const uint8_t *row = al_row(&task->inputs[0], y);
    for (int32_t k = 0, begin = 0; k <= tiles; begin = (int32_t)larger(begin, ends[k++])) {
      for (int corner = 0; corner < 4; corner++) {
        const int32_t tile = (int32_t)(corner % 2 ? smaller(k, tiles - 1) : larger(k - 1, 0));
        look_up_stretch(al_tile_table(task, corner / 2 ? down.next : down.first, tile), row,
                        found + corner * pitch, begin, ends[k], width);
      }
    }
    uint8_t *target = al_row(&task->outputs[0], y);
    FOR_EACH_OVERLAPPING_TILE(
        width, U8_LANES,
        blend_vector(found + x, pitch, weights + x, down.weight, target + x, count));
  }
}

const al_kernel AL_KERNELS(tile_lookup)[] = {
    AL_KERNEL("tile_lookup_u8", al_is_any_step, needs, prepare, run),
    {0},
};
