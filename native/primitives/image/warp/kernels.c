// The warp: samples the input at a position for each output pixel.
//
// A row is done in spans. Vectors find a span's positions in fixed point, and from them each
// pixel's offset and weights; then the pixels are fetched. Those that reach the border are fetched
// one at a time, so the rest need no test. A replicated border needs none at all: its positions
// are clamped to the image.
#include "primitives/border.h"
#include "primitives/image/warp/kernels/lens.h"
#include "primitives/image/warp/matrix.h"
#include "primitives/loops/borders.h"
#include "simd/pixels.h"

enum { ONE = 1 << AL_WARP_BITS, SPAN = BLEND_SPAN };
_Static_assert((int)AL_WARP_BITS == (int)BLEND_BITS, "the weights have the positions' precision");

// The input as one block: the warp's window is all of it, so no ring wraps round.
typedef struct {
  const uint8_t *first, *constant;
  ptrdiff_t pitch;
  int32_t height, width;
  al_border_mode mode;
  bool is_small;  // every pixel's offset fits int32
} source_image;

typedef struct {
  alignas(AL_ALIGNMENT) int32_t x[SPAN], y[SPAN];
} span_positions;

static source_image source_of(const al_task *task) {
  const al_operand *image = &task->step->inputs[0];
  const ptrdiff_t pitch = task->inputs[0].pitch,
                  bytes = al_row_length(image) * (ptrdiff_t)al_dtype_size(image->dtype);
  return (source_image){task->inputs[0].base,
                        task->state,
                        pitch,
                        al_height(image),
                        al_width(image),
                        task->step->warp.border.mode,
                        larger(larger(pitch, -pitch), bytes) < INT32_MAX / al_height(image)};
}

AL_INLINE const void *pixel_at(const source_image *image, int32_t y, int32_t x, ptrdiff_t bytes) {
  y = al_border_position(image->mode, y, image->height);
  x = al_border_position(image->mode, x, image->width);
  return y < 0 || x < 0 ? image->constant : image->first + y * image->pitch + x * bytes;
}

// The pixel at (x, y), the one to its right, and the two below those.
AL_INLINE void find_neighbours(const source_image *image, int32_t y, int32_t x, ptrdiff_t bytes,
                               const void *pixels[4]) {
  if ((uint32_t)x < (uint32_t)image->width - 1 && (uint32_t)y < (uint32_t)image->height - 1) {
    for (int k = 0; k < 4; k++)
      pixels[k] = image->first + (y + k / 2) * image->pitch + (x + k % 2) * bytes;
  } else {
    for (int k = 0; k < 4; k++) pixels[k] = pixel_at(image, y + k / 2, x + k % 2, bytes);
  }
}

AL_INLINE void store_fixed(int32_t *target, vf32 position, vf32 low, vf32 high) {
  const vf32 one = f32_splat(ONE);
  f32_store_rounded(target, f32_within(f32_multiply(position, one), f32_multiply(low, one),
                                       f32_multiply(high, one)));
}

AL_INLINE vf32 project(const float *factors, float row, vf32 columns) {
  return f32_add(f32_multiply(f32_splat(factors[0]), columns),
                 f32_splat(factors[1] * row + factors[2]));
}

static bool has_depth(const al_warp *warp) {
  return warp->matrix[2][0] != 0 || warp->matrix[2][1] != 0 || warp->matrix[2][2] != 1;
}

typedef struct {
  vf32 low, right, bottom;
} position_limits;

// `is_affine` is a constant, so that the usual loop has no test.
AL_INLINE void project_span(const al_task *task, bool is_affine, const al_warp *warp, int32_t row,
                            int32_t column, position_limits limits, span_positions *restrict span) {
  static const float ramp[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  float matrix[3][3];  // a copy, which no store can change
  memcpy(matrix, warp->matrix, sizeof matrix);
  const bool divides = !is_affine && has_depth(warp);
  vf32 columns = f32_add(f32_load(ramp), f32_splat((float)column));
#pragma GCC unroll 2
  for (int i = 0; i < SPAN; i += F32_LANES, columns = f32_add(columns, f32_splat(F32_LANES))) {
    vf32 x = project(matrix[0], (float)row, columns), y = project(matrix[1], (float)row, columns);
    if (divides) {
      const vf32 depth = project(matrix[2], (float)row, columns);
      x = f32_divide(x, depth);
      y = f32_divide(y, depth);
    }
    if (!is_affine && warp->has_lens) pass_through_lens(&task->step->warp.lens, &x, &y);
    store_fixed(span->x + i, x, limits.low, limits.right);
    store_fixed(span->y + i, y, limits.low, limits.bottom);
  }
}

// Fills the whole span, though only `count` of its pixels may be in the row.
static void find_positions(const al_task *task, int32_t row, int32_t column, int32_t count,
                           span_positions *restrict span) {
  al_warp warp = task->step->warp;
  const al_operand *image = &task->step->inputs[0];
  const bool clamps = warp.border.mode == AL_BORDER_REPLICATE;
  const vf32 low = f32_splat(clamps ? 0 : -AL_WARP_REACH),
             right = f32_splat((float)(clamps ? al_width(image) - 1 : AL_WARP_REACH)),
             bottom = f32_splat((float)(clamps ? al_height(image) - 1 : AL_WARP_REACH));
  if (task->step->input_count == 3) {
    for (int axis = 0; axis < 2; axis++) {
      const float *map = (const float *)al_row(&task->inputs[1 + axis], row) + column;
      float stage[SPAN];
      if (count < SPAN)
        map = memcpy(memset(stage, 0, sizeof stage), map, (size_t)count * sizeof *map);
      for (int i = 0; i < SPAN; i += F32_LANES)
        store_fixed((axis ? span->y : span->x) + i, f32_load(map + i), low, axis ? bottom : right);
    }
    return;
  }
  if (task->step->input_count == 2) al_read_warp_matrix(task, &warp);
  const position_limits limits = {low, right, bottom};
  has_depth(&warp) || warp.has_lens ? project_span(task, false, &warp, row, column, limits, span)
                                    : project_span(task, true, &warp, row, column, limits, span);
}

// The first of the two pixels around a position, along a side of the image. A clamped position on
// the last pixel is a whole step past the one before, so that the second exists too. The loops over
// a whole span that call this are written for the compiler to vectorise.
AL_INLINE int32_t pixel_before(const source_image *image, int32_t position, int32_t side) {
  const int32_t last = image->mode == AL_BORDER_REPLICATE ? side - 2 : INT32_MAX;
  return position >> AL_WARP_BITS < last ? position >> AL_WARP_BITS : last;
}

// Runs `statement` with `span`, `target` and `count` set for each span of the task's rows.
#define FOR_EACH_SPAN(task, pixel_bytes, statement)                             \
  for (int32_t row = (task)->rows.begin; row < (task)->rows.end; row++) {       \
    const int32_t width = al_width(&(task)->step->outputs[0]);                  \
    uint8_t *target = al_row(&(task)->outputs[0], row);                         \
    for (int32_t x = 0; x < width; x += SPAN, target += SPAN * (pixel_bytes)) { \
      const int32_t count = (int32_t)smaller(width - x, SPAN);                  \
      span_positions span;                                                      \
      find_positions(task, row, x, count, &span);                               \
      statement;                                                                \
    }                                                                           \
  }

// A turned row crosses the input's rows, which the processor does not foresee. The next span is
// taken to go on as this one does.
AL_INLINE void prefetch_next_span(const uint8_t *first, const int32_t *offsets) {
  const uintptr_t next = (uintptr_t)first + (uintptr_t)offsets[SPAN - 1] - (uintptr_t)offsets[0];
#pragma GCC unroll 16
  for (int i = 0; i < SPAN; i += 4)
    __builtin_prefetch((const void *)(next + (uintptr_t)offsets[i]));
}

// Returns whether all the nearest pixels are in the image, and no further right than `last_x`.
AL_INLINE bool find_nearest(const source_image *image, const span_positions *restrict span,
                            uint32_t bytes, int32_t last_x, int32_t *restrict offsets) {
  const int32_t last_y = image->height - 1;
  const uint32_t pitch = (uint32_t)image->pitch;
  int32_t all = 0;
  for (int i = 0; i < SPAN; i++) {
    const int32_t x = (span->x[i] + ONE / 2) >> AL_WARP_BITS,
                  y = (span->y[i] + ONE / 2) >> AL_WARP_BITS;
    offsets[i] = (int32_t)((uint32_t)y * pitch + (uint32_t)x * bytes);
    all |= x | y | (last_x - x) | (last_y - y);
  }
  return all >= 0;
}

AL_INLINE void pick_span(const source_image *image, const span_positions *span, ptrdiff_t bytes,
                         uint8_t *restrict target, int32_t count) {
  int32_t offsets[SPAN];
  const uint8_t *first = image->first;
  if (bytes == 3 && count == SPAN && image->is_small &&
      find_nearest(image, span, 3, image->width - 2, offsets)) {
    // One move takes a fourth byte along, which the next overwrites.
    prefetch_next_span(first, offsets);
#pragma GCC unroll 9
    for (int i = 0; i < SPAN - 1; i++) memcpy(target + 3 * i, first + offsets[i], 4);
    memcpy(target + 3 * (SPAN - 1), first + offsets[SPAN - 1], 3);
    return;
  }
  if (image->is_small && find_nearest(image, span, (uint32_t)bytes, image->width - 1, offsets)) {
    prefetch_next_span(first, offsets);
#pragma GCC unroll 4
    for (int32_t i = 0; i < count; i++)
      memcpy(target + i * bytes, first + offsets[i], (size_t)bytes);
    return;
  }
  for (int32_t i = 0; i < count; i++) {
    const int32_t x = (span->x[i] + ONE / 2) >> AL_WARP_BITS,
                  y = (span->y[i] + ONE / 2) >> AL_WARP_BITS;
    const bool inside =
        (uint32_t)x < (uint32_t)image->width && (uint32_t)y < (uint32_t)image->height;
    const void *pixel = __builtin_expect(inside, 1) ? image->first + y * image->pitch + x * bytes
                                                    : pixel_at(image, y, x, bytes);
    memcpy(target + i * bytes, pixel, (size_t)bytes);
  }
}

AL_INLINE void pick_rows(const al_task *task, ptrdiff_t bytes) {
  const source_image image = source_of(task);
  FOR_EACH_SPAN(task, bytes, pick_span(&image, &span, bytes, target, count));
}

static void run_nearest(const al_task *task) {
  const al_operand *image = &task->step->inputs[0];
  const ptrdiff_t bytes = al_channels(image) * (ptrdiff_t)al_dtype_size(image->dtype);
  bytes == 1   ? pick_rows(task, 1)
  : bytes == 3 ? pick_rows(task, 3)
  : bytes == 4 ? pick_rows(task, 4)
               : pick_rows(task, bytes);
}

// What `blend_pixels` takes.
typedef struct {
  alignas(AL_ALIGNMENT) int32_t offsets[SPAN];
  int16_t weights[4][SPAN];
} span_blend;

// Whether `blend_pixels` reads only inside the image for `count` pixels from `first` on.
AL_INLINE bool reads_inside(const source_image *image, const span_positions *span, int first,
                            int count, int channels) {
  const int32_t read = channels == 1 ? 2 : (BLEND_READ + channels - 1) / channels;
  uint32_t right = 0, bottom = 0;  // unsigned, so that a negative position is far beyond
  for (int i = first; i < first + count; i++) {
    right = (uint32_t)span->x[i] > right ? (uint32_t)span->x[i] : right;
    bottom = (uint32_t)span->y[i] > bottom ? (uint32_t)span->y[i] : bottom;
  }
  if (!image->is_small || (right | bottom) > INT32_MAX) return false;
  const int32_t x = pixel_before(image, (int32_t)right, image->width),
                y = pixel_before(image, (int32_t)bottom, image->height);
  return x >= 0 && x + read <= image->width && y >= 0 && y + 2 <= image->height;
}

AL_INLINE void find_weights(const source_image *image, const span_positions *restrict span,
                            int channels, span_blend *restrict blend) {
  alignas(AL_ALIGNMENT) int16_t across[SPAN], down[SPAN];  // the fractions, from 0 to ONE
  const uint32_t pitch = (uint32_t)image->pitch;
  for (int i = 0; i < SPAN; i++) {
    const int32_t x = pixel_before(image, span->x[i], image->width),
                  y = pixel_before(image, span->y[i], image->height);
    blend->offsets[i] = (int32_t)((uint32_t)y * pitch + (uint32_t)(x * channels));
    across[i] = (int16_t)(span->x[i] - x * ONE);
    down[i] = (int16_t)(span->y[i] - y * ONE);
  }
  for (int i = 0; i < SPAN; i += I16_LANES) {
    const vi16 a = i16_load(across + i), b = i16_load(down + i), zero = i16_splat(0);
    const vi16 minus_a = i16_subtract(zero, a);  // since 2 * ONE would not fit
    const vi16 both = i16_multiply_fraction(i16_add(minus_a, minus_a), i16_subtract(zero, b));
    const vi16 below = i16_subtract(b, both);
    i16_store(blend->weights[0] + i, i16_subtract(i16_add(i16_splat(ONE), minus_a), below));
    i16_store(blend->weights[1] + i, i16_subtract(a, both));
    i16_store(blend->weights[2] + i, below);
    i16_store(blend->weights[3] + i, both);
  }
}

// Blends the pixels from `first` on through a stage, to which their neighbours are copied.
AL_INLINE void blend_at_border(const source_image *image, const span_positions *span,
                               const span_blend *blend, int first, int channels, uint8_t *target) {
  static const int32_t offsets[BLEND_PIXELS] = {0, 8, 16, 24, 32, 40, 48, 56};
  int32_t x[BLEND_PIXELS], y[BLEND_PIXELS];
  bool beyond = image->mode == AL_BORDER_CONSTANT;
  for (int i = 0; i < BLEND_PIXELS; i++) {
    x[i] = pixel_before(image, span->x[first + i], image->width);
    y[i] = pixel_before(image, span->y[first + i], image->height);
    beyond &= (x[i] < -1) | (y[i] < -1) | (x[i] >= image->width) | (y[i] >= image->height);
  }
  if (beyond) {
    memset(target, *image->constant, (size_t)(BLEND_PIXELS * channels));
    return;
  }
  uint8_t stage[2][BLEND_PIXELS * BLEND_READ] = {0};
  for (int i = 0; i < BLEND_PIXELS; i++) {
    const void *pixels[4];
    find_neighbours(image, y[i], x[i], channels, pixels);
    for (int k = 0; k < 4; k++)
      memcpy(&stage[k / 2][offsets[i] + k % 2 * channels], pixels[k], (size_t)channels);
  }
  blend_pixels(target, stage[0], stage[1], offsets, blend->weights[0] + first, channels);
}

AL_INLINE void blend_span_u8(const source_image *image, const span_positions *span, int channels,
                             uint8_t *target, int32_t count) {
  span_blend blend;
  find_weights(image, span, channels, &blend);
  const bool inside = reads_inside(image, span, 0, SPAN, channels);
  prefetch_next_span(image->first + image->pitch, blend.offsets);
  uint8_t stage[SPAN * 4], *whole = count == SPAN ? target : stage;
  for (int i = 0; i < count; i += BLEND_PIXELS) {
    if (inside || reads_inside(image, span, i, BLEND_PIXELS, channels)) {
      blend_pixels(whole + i * channels, image->first, image->first + image->pitch,
                   blend.offsets + i, blend.weights[0] + i, channels);
    } else {
      blend_at_border(image, span, &blend, i, channels, whole + i * channels);
    }
  }
  if (count < SPAN) memcpy(target, stage, (size_t)(count * channels));
}

AL_INLINE void blend_rows_u8(const al_task *task, int channels) {
  const source_image image = source_of(task);
  FOR_EACH_SPAN(task, channels, blend_span_u8(&image, &span, channels, target, count));
}

static void run_u8(const al_task *task) {
  const int32_t channels = al_channels(&task->step->inputs[0]);
  channels == 1   ? blend_rows_u8(task, 1)
  : channels == 3 ? blend_rows_u8(task, 3)
                  : blend_rows_u8(task, 4);
}

AL_INLINE void blend_span_f32(const source_image *image, span_positions *span, ptrdiff_t channels,
                              float *restrict target, int32_t count) {
  const ptrdiff_t bytes = channels * (ptrdiff_t)sizeof *target;
  float weights[4][SPAN];
  for (int i = 0; i < SPAN; i++) {  // the positions become those of the top left neighbours
    const int32_t x = pixel_before(image, span->x[i], image->width),
                  y = pixel_before(image, span->y[i], image->height);
    const float a = (float)(span->x[i] - x * ONE) / ONE, b = (float)(span->y[i] - y * ONE) / ONE;
    span->x[i] = x, span->y[i] = y;
    weights[0][i] = (1 - a) * (1 - b);
    weights[1][i] = a * (1 - b);
    weights[2][i] = (1 - a) * b;
    weights[3][i] = a * b;
  }
  for (int32_t i = 0; i < count; i++) {
    const void *found[4];
    find_neighbours(image, span->y[i], span->x[i], bytes, found);
    const float *pixels[] = {found[0], found[1], found[2], found[3]};
    for (ptrdiff_t c = 0; c < channels; c++) {
      float sum = 0;
      for (int k = 0; k < 4; k++) sum += weights[k][i] * pixels[k][c];
      if (sum != sum) {  // perhaps only from a neighbour of no weight
        sum = 0;
        for (int k = 0; k < 4; k++) sum += weights[k][i] != 0 ? weights[k][i] * pixels[k][c] : 0;
      }
      target[i * channels + c] = sum;
    }
  }
}

AL_INLINE void blend_rows_f32(const al_task *task, ptrdiff_t channels) {
  const source_image image = source_of(task);
  FOR_EACH_SPAN(task, channels * 4,
                blend_span_f32(&image, &span, channels, (float *)target, count));
}

static void run_f32(const al_task *task) {
  const int32_t channels = al_channels(&task->step->inputs[0]);
  channels == 1 ? blend_rows_f32(task, 1) : blend_rows_f32(task, channels);
}

// Past 2^24, a vector's columns would round differently from the reference's.
static bool has_exact_columns(const al_step *step) { return al_width(&step->outputs[0]) < 1 << 24; }
static bool picks(const al_step *step) { return has_exact_columns(step) && !step->warp.bilinear; }
static bool blends_f32(const al_step *step) { return has_exact_columns(step) && al_is_f32(step); }
static bool blends_u8(const al_step *step) {
  const int32_t channels = al_channels(&step->inputs[0]);
  return has_exact_columns(step) && al_is_u8(step) && channels != 2 && channels <= 4;
}

static al_kernel_needs needs(const al_step *step) {
  return (al_kernel_needs){.state_bytes = constant_row_bytes(&step->inputs[0], &step->warp.border)};
}

static void prepare(const al_step *step, void *state) {
  write_constant_row(&step->inputs[0], &step->warp.border, state);
}

const al_kernel AL_KERNELS(warp)[] = {
    AL_KERNEL("warp_nearest", picks, needs, prepare, run_nearest),
    AL_KERNEL("warp_u8", blends_u8, needs, prepare, run_u8),
    AL_KERNEL("warp_f32", blends_f32, needs, prepare, run_f32),
    {0},
};
