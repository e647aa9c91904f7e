// The DSP extension. `sxtb16` widens two of a register's four bytes to 16 bits, and `smlad` adds
// the two products of such pairs to a sum. There are only 14 registers, so the inner loops are
// assembly: a compiler's schedule of them spills.
#pragma once

// Bytes, BYTE_LANES at a time and at any address.

enum { BYTE_LANES = 4 };
typedef uint32_t vbytes;
typedef uint32_t unaligned_word __attribute__((aligned(1), may_alias));

AL_INLINE vbytes bytes_load(const int8_t *p) { return *(const unaligned_word *)p; }
AL_INLINE void bytes_store(int8_t *p, vbytes v) { *(unaligned_word *)p = v; }
AL_INLINE vbytes bytes_splat(int8_t value) { return (uint8_t)value * 0x01010101u; }

// `ssub8` leaves a flag for each byte, by which `sel` chooses.
AL_INLINE vbytes bytes_max(vbytes a, vbytes b) {
  vbytes v;
  __asm__("ssub8 %0, %1, %2\n sel %0, %1, %2" : "=&r"(v) : "r"(a), "r"(b) : "cc");
  return v;
}
AL_INLINE vbytes bytes_min(vbytes a, vbytes b) {
  vbytes v;
  __asm__("ssub8 %0, %1, %2\n sel %0, %2, %1" : "=&r"(v) : "r"(a), "r"(b) : "cc");
  return v;
}

// The empty statement keeps the compiler from calling memcpy, which may be a loop over bytes.
AL_INLINE void copy_bytes(int8_t *to, const int8_t *from, int32_t count) {
  for (; count >= BYTE_LANES; count -= BYTE_LANES, to += BYTE_LANES, from += BYTE_LANES) {
    bytes_store(to, bytes_load(from));
    __asm__("" : "+r"(to));
  }
  for (; count; count--) {
    *to++ = *from++;
    __asm__("" : "+r"(to));
  }
}

// Sums of bytes, SUM_LANES at a time.

enum { SUM_LANES = 4 };

AL_INLINE void add_lanes(const int8_t *a, const int8_t *b, int8_t *sum, al_affine x, al_affine y,
                         al_affine out) {
  _Pragma("GCC unroll 4") for (int i = 0; i < SUM_LANES; i++) {
    sum[i] = add_pair(a[i], b[i], x, y, out);
  }
}

// Adds `count` pixels, `pitch` bytes apart, to the sums of their first channels.
AL_INLINE void sum_pixels(int32_t *sums, const int8_t *pixel, int32_t count, int32_t pitch) {
  int32_t a = sums[0], b = sums[1], c = sums[2], d = sums[3];
  for (; count; count--, pixel += pitch) {
    __asm__(
        "sxtab %0, %0, %4\n sxtab %1, %1, %4, ror #8\n"
        "sxtab %2, %2, %4, ror #16\n sxtab %3, %3, %4, ror #24"
        : "+&r"(a), "+&r"(b), "+&r"(c), "+&r"(d)
        : "r"(bytes_load(pixel)));
  }
  sums[0] = a, sums[1] = b, sums[2] = c, sums[3] = d;
}

// A tile of a matrix product: its channels' biases, and then their weights, run by run.

typedef struct {
  int32_t lane[TILE_CHANNELS];
} vsums;
typedef struct {
  float lane[TILE_CHANNELS];
} vscales;

AL_INLINE vsums sums_load(const int32_t *p) { return (vsums){{p[0], p[1]}}; }
AL_INLINE void sums_store(int32_t *p, vsums v) { p[0] = v.lane[0], p[1] = v.lane[1]; }
AL_INLINE vsums sums_add(vsums a, vsums b) {
  return (vsums){{(int32_t)((uint32_t)a.lane[0] + (uint32_t)b.lane[0]),
                  (int32_t)((uint32_t)a.lane[1] + (uint32_t)b.lane[1])}};
}

// These two touch only the first `count` channels.
AL_INLINE vscales scales_load(const float *p, int32_t count) {
  return (vscales){{p[0], p[count > 1]}};
}
AL_INLINE void store_requantized(int8_t *target, vsums sums, vscales scales, int32_t zero,
                                 int32_t count) {
  target[0] = requantize(sums.lane[0], scales.lane[0], zero);
  if (count > 1) target[1] = requantize(sums.lane[1], scales.lane[1], zero);
}

#define FOUR_PRODUCTS_OF_BYTES        \
  "ldr %[x], [%[patch]], #4\n"        \
  "ldrd %[u], %[v], [%[tile]], #8\n"  \
  "sxtb16 %[even], %[x]\n"            \
  "sxtb16 %[x], %[x], ror #8\n"       \
  "sxtb16 %[w], %[u]\n"               \
  "smlad %[a], %[even], %[w], %[a]\n" \
  "sxtb16 %[w], %[u], ror #8\n"       \
  "smlad %[a], %[x], %[w], %[a]\n"    \
  "sxtb16 %[w], %[v]\n"               \
  "smlad %[b], %[even], %[w], %[b]\n" \
  "sxtb16 %[w], %[v], ror #8\n"       \
  "smlad %[b], %[x], %[w], %[b]\n"

// The tile's biases, plus its products with a patch of `length` bytes.
AL_INLINE vsums multiply_patch(const int8_t *patch, const int8_t *tile, int32_t length) {
  int32_t a, b, x, even, u, v, w;
  __asm__(
      "ldrd %[a], %[b], [%[tile]], #8\n"
      "1:\n" FOUR_PRODUCTS_OF_BYTES FOUR_PRODUCTS_OF_BYTES
      "subs %[length], %[length], #8\n"
      "bgt 1b"
      : [a] "=&r"(a), [b] "=&r"(b), [x] "=&r"(x), [even] "=&r"(even), [u] "=&r"(u), [v] "=&r"(v),
        [w] "=&r"(w), [patch] "+r"(patch), [tile] "+r"(tile), [length] "+r"(length)
      :
      : "cc", "memory");
  return (vsums){{a, b}};
}

// Two patches that meet many tiles are widened once. For each four bytes, this writes the even
// elements of both patches, and then the odd ones.
AL_INLINE void widen_patches(uint32_t *wide, const int8_t *first, const int8_t *second,
                             int32_t depth) {
  _Pragma("GCC unroll 2") for (int32_t k = 0; k < depth; k += 4) {
    uint32_t a, b;
    __asm__ volatile(
        "sxtb16 %[a], %[x]\n sxtb16 %[b], %[y]\n strd %[a], %[b], [%[wide]], #8\n"
        "sxtb16 %[a], %[x], ror #8\n sxtb16 %[b], %[y], ror #8\n strd %[a], %[b], [%[wide]], #8"
        : [a] "=&r"(a), [b] "=&r"(b), [wide] "+&r"(wide)
        : [x] "r"(bytes_load(first + k)), [y] "r"(bytes_load(second + k))
        : "memory");
  }
}

#define TWO_PRODUCTS_OF_PAIRS(rotation) \
  "ldrd %[x], %[y], [%[wide]], #8\n"    \
  "sxtb16 %[w], %[u]" rotation          \
  "\n"                                  \
  "smlad %[a], %[x], %[w], %[a]\n"      \
  "smlad %[c], %[y], %[w], %[c]\n"      \
  "sxtb16 %[w], %[v]" rotation          \
  "\n"                                  \
  "smlad %[b], %[x], %[w], %[b]\n"      \
  "smlad %[d], %[y], %[w], %[d]\n"
#define FOUR_PRODUCTS_OF_PAIRS \
  "ldrd %[u], %[v], [%[tile]], #8\n" TWO_PRODUCTS_OF_PAIRS("") TWO_PRODUCTS_OF_PAIRS(", ror #8")

// As multiply_patch, for both of the widened patches. Returns the next tile.
AL_INLINE const int8_t *multiply_widened(const uint32_t *wide, const int8_t *tile, int32_t depth,
                                         vsums *first, vsums *second) {
  int32_t a, b, c, d, x, y, u, v, w;
  __asm__(
      "ldrd %[a], %[b], [%[tile]], #8\n"
      "mov %[c], %[a]\n"
      "mov %[d], %[b]\n"
      "1:\n" FOUR_PRODUCTS_OF_PAIRS FOUR_PRODUCTS_OF_PAIRS
      "subs %[depth], %[depth], #8\n"
      "bgt 1b"
      : [a] "=&r"(a), [b] "=&r"(b), [c] "=&r"(c), [d] "=&r"(d), [x] "=&r"(x), [y] "=&r"(y),
        [u] "=&r"(u), [v] "=&r"(v), [w] "=&r"(w), [wide] "+r"(wide), [tile] "+r"(tile),
        [depth] "+r"(depth)
      :
      : "cc", "memory");
  *first = (vsums){{a, b}}, *second = (vsums){{c, d}};
  return tile;
}

// A block of a depthwise convolution: its channels' biases, their weights for each group of taps,
// and their scales. Here each channel's weights for two taps share a word, and `pkhbt` and `pkhtb`
// bring the pixels under those taps together likewise.

// Writes the block's outputs, from the bytes at `offset` from each tap. Returns the next block.
AL_INLINE const void *convolve_block(const int8_t *const *taps, int32_t tap_count, int32_t offset,
                                     const void *block, int8_t *target, int32_t zero) {
  const int32_t *words = block;
  int32_t a = words[0], b = words[1], c = words[2], d = words[3];
  words += BLOCK_CHANNELS;
  _Pragma("GCC unroll 5") for (; tap_count; tap_count -= TAP_GROUP) {
    int32_t x, y, low, u, v;
    __asm__(
        "ldrd %[x], %[y], [%[taps]], #8\n"
        "ldr %[x], [%[x], %[offset]]\n"
        "ldr %[y], [%[y], %[offset]]\n"
        "pkhbt %[low], %[x], %[y], lsl #16\n"
        "pkhtb %[y], %[y], %[x], asr #16\n"
        "ldrd %[u], %[v], [%[words]], #8\n"
        "sxtb16 %[x], %[low]\n"
        "smlad %[a], %[x], %[u], %[a]\n"
        "sxtb16 %[x], %[low], ror #8\n"
        "smlad %[b], %[x], %[v], %[b]\n"
        "ldrd %[u], %[v], [%[words]], #8\n"
        "sxtb16 %[x], %[y]\n"
        "smlad %[c], %[x], %[u], %[c]\n"
        "sxtb16 %[x], %[y], ror #8\n"
        "smlad %[d], %[x], %[v], %[d]"
        : [a] "+&r"(a), [b] "+&r"(b), [c] "+&r"(c), [d] "+&r"(d), [x] "=&r"(x), [y] "=&r"(y),
          [low] "=&r"(low), [u] "=&r"(u), [v] "=&r"(v), [taps] "+&r"(taps), [words] "+&r"(words)
        : [offset] "r"(offset)
        : "memory");
  }
  const float *scales = (const void *)words;
  target[0] = requantize(a, scales[0], zero), target[1] = requantize(b, scales[1], zero);
  target[2] = requantize(c, scales[2], zero), target[3] = requantize(d, scales[3], zero);
  return scales + BLOCK_CHANNELS;
}
