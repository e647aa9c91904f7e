// The micro-kernels of a matrix product: a few pixels times a panel of a few vectors of channels.
//
// A tile's sums stay in registers from the bias to the store. A pixel's patch is a list of runs of
// neighbouring elements, at the same offsets from every pixel's source.
#include "cpu/kernels/convolution/panels.h"

// Fewer than LANES elements, without a call.
AL_INLINE void copy_few(void *target, const void *source, ptrdiff_t count, size_t size) {
  UNROLLED for (ptrdiff_t part = LANES / 2; part; part /= 2) {
    const size_t done = (size_t)(count & (LANES - 2 * part)) * size;
    if (count & part) {
      memcpy((uint8_t *)target + done, (const uint8_t *)source + done, (size_t)part * size);
    }
  }
}

AL_ALWAYS_INLINE void tile_f32(const pixel_block *block, ptrdiff_t first, panel channels,
                               int pixels, int vectors) {
  const float *weights = channels.packed;
  const uint8_t *sources[MAX_TILE_PIXELS];
  vf32 sums[MAX_TILE_PIXELS][MAX_TILE_VECTORS];
  UNROLLED for (int p = 0; p < pixels; p++) {
    sources[p] = block->sources[first + p];
    UNROLLED for (int v = 0; v < vectors; v++) sums[p][v] = f32_load(weights + v * LANES);
  }
  weights += vectors * LANES;
  const ptrdiff_t steps = block->steps;
  if (steps < 1) __builtin_unreachable();
  ptrdiff_t run = 0;
  do {
    f32_accumulate(sums, pixels, vectors, sources, channels.source_offset + block->run_offsets[run],
                   steps, weights);
    weights += steps * vectors * LANES;
  } while (++run < block->runs);
  const vf32 low = block->rule.low, high = block->rule.high;
  UNROLLED for (int p = 0; p < pixels; p++) {
    float *target = (float *)block->targets[first + p];
    UNROLLED for (int v = 0; v < vectors; v++) {
      const vf32 result = f32_limit(sums[p][v], low, high);
      if (vectors == 1 && channels.lanes < LANES) {
        float whole[LANES];
        f32_store(whole, result);
        copy_few(target + channels.first, whole, channels.lanes, sizeof(float));
      } else {
        f32_store(target + (v == vectors - 1 ? channels.last : channels.first + v * LANES), result);
      }
    }
  }
}

AL_ALWAYS_INLINE void tile_q8(const pixel_block *block, ptrdiff_t first, panel channels, int pixels,
                              int vectors) {
  const int32_t *biases = channels.packed;
  const float *scales = (const float *)(biases + vectors * LANES);
  const weight_element *weights = (const weight_element *)(scales + vectors * LANES);
  const uint8_t *sources[MAX_TILE_PIXELS];
  vsum sums[MAX_TILE_PIXELS][MAX_TILE_VECTORS];
  UNROLLED for (int p = 0; p < pixels; p++) {
    sources[p] = block->sources[first + p];
    UNROLLED for (int v = 0; v < vectors; v++) sums[p][v] = sum_load(biases + v * LANES);
  }
  if (sizeof(weight_element) == 1 && block->corrects) {
    UNROLLED for (int p = 0; p < pixels; p++) {
      UNROLLED for (int v = 0; v < vectors; v++) sums[p][v] =
          sum_add_scalar(sums[p][v], block->corrections[first + p]);
    }
  }
  const ptrdiff_t steps = block->steps;
  if (steps < 1) __builtin_unreachable();
  ptrdiff_t run = 0;
  do {
    sum_accumulate(sums, pixels, vectors, sources, channels.source_offset + block->run_offsets[run],
                   steps, weights);
    weights += steps * vectors * LANES * SUM_DEPTH;
  } while (++run < block->runs);
  const int count = pixels * vectors, padded = (count + 3) / 4 * 4;
  vsum scaled[MAX_TILE_PIXELS * MAX_TILE_VECTORS];
  UNROLLED for (int i = 0; i < padded; i++) {
    scaled[i] = i >= count ? scaled[0]
                           : sum_scale(sums[i / vectors][i % vectors],
                                       f32_load(scales + i % vectors * LANES), block->rule.ceiling);
  }
  uint8_t bytes[MAX_TILE_PIXELS * MAX_TILE_VECTORS * LANES];
  narrow_sums(bytes, scaled, padded, &block->rule);
  UNROLLED for (int p = 0; p < pixels; p++) {
    uint8_t *target = block->targets[first + p];
    const uint8_t *result = bytes + p * vectors * LANES;
    if (vectors == 1 && channels.lanes < LANES) {
      copy_few(target + channels.first, result, channels.lanes, 1);
    } else {
      memcpy(target + channels.first, result, (size_t)(vectors - 1) * LANES);
      memcpy(target + channels.last, result + (vectors - 1) * LANES, LANES);
    }
  }
}

// All of a block times one panel. What is left after the whole tiles gets a lower one.
#define DEFINE_SWEEP(name, tile, pixels, vectors)                                        \
  __attribute__((noinline)) static void name(const pixel_block *block, panel channels) { \
    if (vectors > WIDEST_VECTORS) return;                                                \
    const ptrdiff_t count = block->count;                                                \
    ptrdiff_t first = 0;                                                                 \
    for (; count - first > (pixels) / 2; first += (pixels))                              \
      tile(block, first, channels, pixels, vectors);                                     \
    if (count - first == 1) {                                                            \
      tile(block, first, channels, 1, vectors);                                          \
    } else if (count - first > 1 && (pixels) / 2 > 1) {                                  \
      tile(block, first, channels, (pixels) / 2, vectors);                               \
    }                                                                                    \
  }
#define DEFINE_SWEEPS(vectors)                                                   \
  DEFINE_SWEEP(sweep_f32_##vectors, tile_f32, F32_TILE_PIXELS(vectors), vectors) \
  DEFINE_SWEEP(sweep_q8_##vectors, tile_q8, SUM_TILE_PIXELS(vectors), vectors)

DEFINE_SWEEPS(1)
DEFINE_SWEEPS(2)
DEFINE_SWEEPS(3)
DEFINE_SWEEPS(4)

void (*const AL_OWN(sweeps)[2][MAX_TILE_VECTORS])(const pixel_block *, panel) = {
    {sweep_f32_1, sweep_f32_2, sweep_f32_3, sweep_f32_4},
    {sweep_q8_1, sweep_q8_2, sweep_q8_3, sweep_q8_4},
};
