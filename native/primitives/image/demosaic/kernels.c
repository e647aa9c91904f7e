// The bilinear demosaic, a row at a time, from the mosaic's row and its two neighbours.
//
// In a row, green alternates with one other colour, the row's own. The third colour lies in the
// rows above and below. Bytes go through 16-bit lanes, the even pixels apart from the odd ones, so
// that each lane has one kind of pixel and nothing is selected. The last vector steps back.
#include "primitives/image/demosaic/inner.h"
#include "primitives/loops/tiles.h"
#include "simd/pixels.h"

typedef struct {
  const void *above, *middle, *below;
  void *target;
  bool own_is_first;   // the row's own colour is channel 0
  int32_t own_parity;  // of the columns that have it
} mosaic_row;

AL_INLINE mosaic_row row_at(const al_task *task, int32_t y) {
  const al_demosaic pattern = task->step->demosaic;
  const int32_t inner = al_off_the_edge(y, al_height(&task->step->inputs[0]));
  const bool own_is_first = (inner & 1) == pattern.row;
  return (mosaic_row){al_row(&task->inputs[0], inner - 1),
                      al_row(&task->inputs[0], inner),
                      al_row(&task->inputs[0], inner + 1),
                      al_row(&task->outputs[0], y),
                      own_is_first,
                      pattern.column ^ !own_is_first};
}

AL_INLINE void copy_to_the_ends(uint8_t *row, ptrdiff_t width, size_t pixel_bytes) {
  uint8_t *last = row + (size_t)(width - 1) * pixel_bytes;
  memcpy(row, row + pixel_bytes, pixel_bytes);
  memcpy(last, last - pixel_bytes, pixel_bytes);
}

// Lane i of column[k] is the pixel at 2 i + k - 1.
AL_INLINE void load_columns(const uint8_t *p, vi16 column[4]) {
  for (int k = 0; k < 4; k += 2) {
    const vu8 bytes = u8_load(p + k - 1);
    column[k] = i16_even(bytes);
    column[k + 1] = i16_subtract(i16_add_pairs(bytes), column[k]);
  }
}

// With the six fraction bits that the store drops, and the half that makes that a rounding.
AL_INLINE vi16 mean_of(vi16 sum, int16_t count) {
  return i16_multiply_add(i16_splat(32), sum, i16_splat((int16_t)(64 / count)));
}

// The pixels under `middle[1]`. `around` has the sums of the rows above and below.
AL_INLINE void interpolate(const vi16 *middle, const vi16 *around, bool is_green, bool own_is_first,
                           vi16 channels[3]) {
  const vi16 beside = i16_add(middle[0], middle[2]);
  channels[own_is_first ? 0 : 2] = is_green ? mean_of(beside, 2) : mean_of(middle[1], 1);
  channels[1] = is_green ? mean_of(middle[1], 1) : mean_of(i16_add(beside, around[1]), 4);
  channels[own_is_first ? 2 : 0] =
      is_green ? mean_of(around[1], 2) : mean_of(i16_add(around[0], around[2]), 4);
}

AL_INLINE void convert_vector(mosaic_row row, ptrdiff_t x, bool starts_green, bool own_is_first) {
  vi16 middle[4], around[4], below[4], even[3], odd[3];
  load_columns((const uint8_t *)row.middle + x, middle);
  load_columns((const uint8_t *)row.above + x, around);
  load_columns((const uint8_t *)row.below + x, below);
  for (int k = 0; k < 4; k++) around[k] = i16_add(around[k], below[k]);
  interpolate(middle, around, starts_green, own_is_first, even);
  interpolate(middle + 1, around + 1, !starts_green, own_is_first, odd);
  u8_store_even_and_odd_triples((uint8_t *)row.target + 3 * x, even, odd);
}

AL_INLINE void convert_row_u8(mosaic_row row, ptrdiff_t width, bool own_is_first) {
  for (ptrdiff_t next = 1; next < width - 1; next += U8_LANES) {
    const ptrdiff_t x = smaller(next, width - 1 - U8_LANES);
    if ((x & 1) == row.own_parity) {
      convert_vector(row, x, false, own_is_first);
    } else {
      convert_vector(row, x, true, own_is_first);
    }
  }
}

static void run_u8(const al_task *task) {
  const ptrdiff_t width = al_width(&task->step->inputs[0]);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const mosaic_row row = row_at(task, y);
    row.own_is_first ? convert_row_u8(row, width, true) : convert_row_u8(row, width, false);
    copy_to_the_ends(row.target, width, 3);
  }
}

// Sums of 16-bit pixels need 32 bits. This loop selects, so that the compiler can vectorise it.
AL_INLINE void convert_row_u16(mosaic_row row, int32_t width, bool own_is_first) {
  const uint16_t *above = row.above, *middle = row.middle, *below = row.below;
  uint16_t *target = row.target;
  INDEPENDENT for (int32_t x = 1; x < width - 1; x++) {
    const int32_t centre = middle[x], beside = middle[x - 1] + middle[x + 1],
                  around = above[x] + below[x],
                  corners = above[x - 1] + above[x + 1] + below[x - 1] + below[x + 1];
    const bool is_green = (x & 1) != row.own_parity;
    const uint16_t own = (uint16_t)(is_green ? (beside + 1) >> 1 : centre),
                   other = (uint16_t)(is_green ? (around + 1) >> 1 : (corners + 2) >> 2);
    uint16_t *pixel = target + 3 * (ptrdiff_t)x;
    pixel[0] = own_is_first ? own : other;
    pixel[1] = (uint16_t)(is_green ? centre : (beside + around + 2) >> 2);
    pixel[2] = own_is_first ? other : own;
  }
}

static void run_u16(const al_task *task) {
  const int32_t width = al_width(&task->step->inputs[0]);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const mosaic_row row = row_at(task, y);
    row.own_is_first ? convert_row_u16(row, width, true) : convert_row_u16(row, width, false);
    copy_to_the_ends(row.target, width, 6);
  }
}

static bool fills_a_vector(const al_step *step) {
  return al_is_u8(step) && al_width(&step->inputs[0]) >= U8_LANES + 2;
}
static bool is_u16(const al_step *step) { return step->inputs[0].dtype == AL_UINT16; }

const al_kernel AL_KERNELS(demosaic)[] = {
    AL_KERNEL("demosaic_u8", fills_a_vector, NULL, NULL, run_u8),
    AL_KERNEL("demosaic_u16", is_u16, NULL, NULL, run_u16),
    {0},
};
