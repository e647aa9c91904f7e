// Copy between any strides, which also serves broadcasting and concatenation.
//
// The axes of a row are merged wherever both sides allow it. What remains is a run of bytes that is
// contiguous on both sides, inside up to four strided loops: none for a plain row, one for a pixel
// that joins a wider one. Short runs get loops of their own, in which a run is one or two moves.
#include "primitives/loops/deinterleave.h"
#include "primitives/loops/prefetch.h"
#include "primitives/tensor/copy/kernels/transpose.h"
#include "simd/triples.h"

typedef struct {
  int64_t count, source_stride, target_stride;
} copy_loop;

typedef struct {
  int64_t run_bytes, loop_count;
  copy_loop loops[AL_MAX_RANK - 2];  // the innermost first
} copy_state;

static al_kernel_needs needs(const al_step *step) {
  (void)step;
  return (al_kernel_needs){.state_bytes = sizeof(copy_state)};
}

static bool continues(copy_loop inner, copy_loop outer) {
  return outer.source_stride == inner.count * inner.source_stride &&
         outer.target_stride == inner.count * inner.target_stride;
}

static void prepare(const al_step *step, void *memory) {
  const al_operand *input = &step->inputs[0], *output = &step->outputs[0];
  copy_state *state = memory;
  *state = (copy_state){.run_bytes = (ptrdiff_t)al_dtype_size(input->dtype)};
  for (int axis = input->rank - 1; axis >= 2; axis--) {
    const copy_loop loop = {input->shape[axis], input->strides[axis], output->strides[axis]};
    const int64_t loops = state->loop_count;
    if (loop.count == 1) continue;
    if (loops == 0 && continues((copy_loop){state->run_bytes, 1, 1}, loop)) {
      state->run_bytes *= loop.count;
    } else if (loops > 0 && continues(state->loops[loops - 1], loop)) {
      state->loops[loops - 1].count *= loop.count;
    } else {
      state->loops[state->loop_count++] = loop;
    }
  }
}

AL_INLINE void copy_short_runs(copy_loop loop, size_t bytes, const uint8_t *source,
                               uint8_t *target) {
  for (ptrdiff_t i = 0; i < loop.count; i++) {
    uint8_t run[16];
    memcpy(run, source + i * loop.source_stride, bytes);
    memcpy(target + i * loop.target_stride, run, bytes);
  }
}

// A call to memcpy would cost more than moving a few vectors.
static void copy_few_vectors(copy_loop loop, ptrdiff_t bytes, const uint8_t *source,
                             uint8_t *target) {
  for (ptrdiff_t i = 0; i < loop.count; i++) {
    const uint8_t *from = source + i * loop.source_stride;
    uint8_t *to = target + i * loop.target_stride;
    FOR_EACH_ALIGNED_TILE(bytes, U8_LANES, 0, (void)count; u8_store(to + x, u8_load(from + x)));
  }
}

// `source` is the pixel that comes first, which is the last in memory. A row is read backwards, so
// the one that follows it in memory is prefetched, forwards.
AL_INLINE void mirror_vector(const uint8_t *source, int bytes, uint8_t *target, ptrdiff_t x) {
  const uint8_t *pixels = source - (x + U8_LANES - 1) * bytes;
  prefetch_ahead(source, x * bytes, U8_LANES * bytes);
  if (bytes == 3) {
    u8_mirror_triples(pixels, target + 3 * x);
    return;
  }
  vu8 planes[MAX_PLANES];
  u8_load_planes(pixels, bytes, planes);
  for (int c = 0; c < bytes; c++) planes[c] = u8_reverse(planes[c]);
  u8_store_planes(target + x * bytes, bytes, planes);
}

AL_INLINE void mirror_pixels(const uint8_t *source, int bytes, uint8_t *target, ptrdiff_t width) {
  const ptrdiff_t skew = pixel_skew(target, bytes);
  FOR_EACH_ALIGNED_TILE(width, U8_LANES, skew, (void)count;
                        mirror_vector(source, bytes, target, x));
}

// Mirrors a row of pixels by byte shuffles, as far as whole windows reach, and returns how far.
static ptrdiff_t mirror_runs(copy_loop loop, ptrdiff_t bytes, const uint8_t *source,
                             uint8_t *target) {
  if (loop.source_stride != -bytes || loop.target_stride != bytes || bytes > SHUFFLE_BYTES ||
      loop.count * bytes < 2 * SHUFFLE_WINDOW)
    return 0;
  if (bytes <= MAX_PLANES && loop.count >= U8_LANES) {
    WITH_PLANES(bytes, mirror_pixels(source, planes, target, loop.count));
    return loop.count;
  }
  const uint8_t size = (uint8_t)bytes, step = SHUFFLE_BYTES / size;
  uint8_t picks[SHUFFLE_BYTES] = {0};
  for (int run = 0; run < step; run++) {
    for (int i = 0; i < size; i++)
      picks[run * size + i] = (uint8_t)(SHUFFLE_WINDOW - (run + 1) * size + i);
  }
  ptrdiff_t done = 0;
  for (; (loop.count - done) * bytes >= SHUFFLE_WINDOW; done += step)
    shuffle_bytes(target + done * bytes, source - (done - 1) * bytes - SHUFFLE_WINDOW, picks);
  return done;
}

// Returns whether there is a loop for runs of this size.
static bool try_short_runs(copy_loop loop, ptrdiff_t bytes, const uint8_t *source,
                           uint8_t *target) {
  switch (bytes) {
    case 1:
      copy_short_runs(loop, 1, source, target);
      return true;
    case 2:
      copy_short_runs(loop, 2, source, target);
      return true;
    case 3:
      copy_short_runs(loop, 3, source, target);
      return true;
    case 4:
      copy_short_runs(loop, 4, source, target);
      return true;
    case 8:
      copy_short_runs(loop, 8, source, target);
      return true;
    case 12:
      copy_short_runs(loop, 12, source, target);
      return true;
    case 16:
      copy_short_runs(loop, 16, source, target);
      return true;
    default:
      if (bytes < U8_LANES || bytes > 8 * U8_LANES) return false;
      copy_few_vectors(loop, bytes, source, target);
      return true;
  }
}

// Runs `outer` and the innermost loop together, if they transpose a matrix.
static bool try_across(const copy_state *state, copy_loop outer, const uint8_t *source,
                       uint8_t *target) {
  const copy_loop inner = state->loops[0];
  if (outer.source_stride == -state->run_bytes) {  // a quarter turn: take its rows from the last up
    source += (outer.count - 1) * outer.source_stride;
    target += (outer.count - 1) * outer.target_stride;
    outer = (copy_loop){outer.count, -outer.source_stride, -outer.target_stride};
  }
  const transposition matrix = {inner.count, outer.count, inner.source_stride, outer.target_stride};
  return outer.source_stride == state->run_bytes && inner.target_stride == state->run_bytes &&
         try_transposing(matrix, state->run_bytes, source, target);
}

enum { FEW_PLANES = 16 };

static void copy_loops(const copy_state *state, int32_t loops, const uint8_t *source,
                       uint8_t *target) {
  if (loops == 0) {
    memmove(target, source, (size_t)state->run_bytes);
    return;
  }
  copy_loop loop = state->loops[loops - 1];
  if (loops == 1) {
    const ptrdiff_t mirrored = mirror_runs(loop, state->run_bytes, source, target);
    if (mirrored == loop.count) return;
    loop.count -= mirrored;
    source += mirrored * loop.source_stride;
    target += mirrored * loop.target_stride;
  }
  if (loops == 1 && try_short_runs(loop, state->run_bytes, source, target)) return;
  if (loops == 2 && try_across(state, loop, source, target)) return;
  // A few planes that become pixels, as an NCHW picture's do, are taken one after the other.
  const copy_loop inner = state->loops[0];
  if (loops == 2 && state->run_bytes == 4 && inner.count <= FEW_PLANES &&
      loop.count > inner.count) {
    for (ptrdiff_t i = 0; i < inner.count; i++)
      copy_short_runs(loop, 4, source + i * inner.source_stride, target + i * inner.target_stride);
    return;
  }
  for (ptrdiff_t i = 0; i < loop.count; i++) {
    copy_loops(state, loops - 1, source + i * loop.source_stride, target + i * loop.target_stride);
  }
}

static void run(const al_task *task) {
  const copy_state *state = task->state;
  const al_rows *input = &task->inputs[0], *output = &task->outputs[0];
  const copy_loop rows = {task->rows.end - task->rows.begin, input->pitch, output->pitch};
  if (state->loop_count == 0 && al_rows_adjoin(input, (ptrdiff_t)state->run_bytes) &&
      al_rows_adjoin(output, (ptrdiff_t)state->run_bytes)) {
    memmove(al_row(output, task->rows.begin), al_row(input, task->rows.begin),
            (size_t)(rows.count * state->run_bytes));
    return;
  }
  if (state->loop_count == 1 && !input->ring_rows && !output->ring_rows &&
      try_across(state, rows, al_row(input, task->rows.begin), al_row(output, task->rows.begin)))
    return;
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    copy_loops(state, (int32_t)state->loop_count, al_row(&task->inputs[0], y),
               al_row(&task->outputs[0], y));
  }
}

const al_kernel AL_KERNELS(copy)[] = {
    AL_KERNEL("copy", al_is_any_step, needs, prepare, run),
    {0},
};
