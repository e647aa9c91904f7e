// Helium, the Cortex-M55's vectors. `vmladava` adds the 16 products of two vectors of bytes to an
// ordinary register, and a loop that `dlstp` starts masks the lanes past the end of its data.
// dsp.h says what each word means.
#pragma once

#if !defined(__ARM_FEATURE_MVE) || !(__ARM_FEATURE_MVE & 2)
#error "these kernels need Helium with floating point; see compile_flags.txt"
#endif

#include <arm_mve.h>

enum { BYTE_LANES = 16 };
typedef int8x16_t vbytes;

AL_INLINE vbytes bytes_load(const int8_t *p) { return vldrbq_s8(p); }
AL_INLINE void bytes_store(int8_t *p, vbytes v) { vstrbq_s8(p, v); }
AL_INLINE vbytes bytes_splat(int8_t value) { return vdupq_n_s8(value); }
AL_INLINE vbytes bytes_max(vbytes a, vbytes b) { return vmaxq_s8(a, b); }
AL_INLINE vbytes bytes_min(vbytes a, vbytes b) { return vminq_s8(a, b); }

AL_INLINE void copy_bytes(int8_t *to, const int8_t *from, int32_t count) {
  vbytes v;
  __asm__ volatile(
      "wlstp.8 lr, %[count], 2f\n"
      "1: vldrb.8 %q[v], [%[from]], #16\n"
      "vstrb.8 %q[v], [%[to]], #16\n"
      "letp lr, 1b\n"
      "2:"
      : [v] "=&w"(v), [to] "+r"(to), [from] "+r"(from)
      : [count] "r"(count)
      : "lr", "memory");
}

// The low byte of each lane becomes round(real) + zero, saturated.
AL_INLINE int32x4_t round_to_bytes(float32x4_t reals, int32_t zero) {
  int32x4_t v;
  __asm__(
      "vcvtn.s32.f32 %q[v], %q[reals]\n"
      "vqadd.s32 %q[v], %q[v], %[zero]\n"
      "vqmovnb.s32 %q[v], %q[v]\n"
      "vqmovnb.s16 %q[v], %q[v]"
      : [v] "=w"(v)
      : [reals] "w"(reals), [zero] "r"(zero));
  return v;
}

enum { SUM_LANES = 4 };

AL_INLINE float32x4_t load_reals(const int8_t *p, al_affine affine) {
  const int32x4_t centred = vsubq_n_s32(vldrbq_s32(p), affine.zero_point);
  return vmulq_n_f32(vcvtq_f32_s32(centred), affine.factor);
}

AL_INLINE void add_lanes(const int8_t *a, const int8_t *b, int8_t *sum, al_affine x, al_affine y,
                         al_affine out) {
  const float32x4_t reals = vaddq_f32(load_reals(a, x), load_reals(b, y));
  vstrbq_s32(sum, round_to_bytes(vmulq_n_f32(reals, out.factor), out.zero_point));
}

AL_INLINE void sum_pixels(int32_t *sums, const int8_t *pixel, int32_t count, int32_t pitch) {
  int32x4_t v = vldrwq_s32(sums);
  for (; count; count--, pixel += pitch) v = vaddq_s32(v, vldrbq_s32(pixel));
  vstrwq_s32(sums, v);
}

typedef int32x4_t vsums;
typedef float32x4_t vscales;

AL_INLINE vsums sums_load(const int32_t *p) { return vldrwq_s32(p); }
AL_INLINE void sums_store(int32_t *p, vsums v) { vstrwq_s32(p, v); }
AL_INLINE vsums sums_add(vsums a, vsums b) { return vaddq_s32(a, b); }

AL_INLINE vscales scales_load(const float *p, int32_t count) {
  return count >= TILE_CHANNELS ? vldrwq_f32(p) : vldrwq_z_f32(p, vctp32q((uint32_t)count));
}
AL_INLINE void store_requantized(int8_t *target, vsums sums, vscales scales, int32_t zero,
                                 int32_t count) {
  const int32x4_t bytes = round_to_bytes(vmulq_f32(vcvtq_f32_s32(sums), scales), zero);
  if (count >= TILE_CHANNELS) {
    vstrbq_s32(target, bytes);
  } else {
    vstrbq_p_s32(target, bytes, vctp32q((uint32_t)count));
  }
}

// Loads and products alternate, so that the core overlaps them. A sum must be in an even register.
AL_INLINE vsums multiply_patch(const int8_t *patch, const int8_t *tile, int32_t length) {
  vsums sums;
  vbytes x;
  __asm__(
      "ldmia %[tile]!, {r2, r4, r8, r10}\n"
      "dlstp.8 lr, %[length]\n"
      "1: vldrb.8 %q[x], [%[patch]], #16\n"
      "vldrb.8 %q[v], [%[tile]], #16\n"
      "vmladava.s8 r2, %q[x], %q[v]\n"
      "vldrb.8 %q[v], [%[tile]], #16\n"
      "vmladava.s8 r4, %q[x], %q[v]\n"
      "vldrb.8 %q[v], [%[tile]], #16\n"
      "vmladava.s8 r8, %q[x], %q[v]\n"
      "vldrb.8 %q[v], [%[tile]], #16\n"
      "vmladava.s8 r10, %q[x], %q[v]\n"
      "letp lr, 1b\n"
      "vmov %q[v][2], %q[v][0], r2, r8\n"
      "vmov %q[v][3], %q[v][1], r4, r10"
      : [v] "=&w"(sums), [x] "=&w"(x), [patch] "+r"(patch), [tile] "+r"(tile)
      : [length] "r"(length)
      : "r2", "r4", "r8", "r10", "lr", "memory");
  return sums;
}

// `vmullb` and `vmullt` multiply the even and the odd lanes, so a block lists the biases and scales
// of its even channels first. Narrowing puts the channels back in their order.
AL_INLINE const void *convolve_block(const int8_t *const *taps, int32_t tap_count, int32_t offset,
                                     const void *block, int8_t *target, int32_t zero) {
  int32x4_t even, odd, x, w, product;
  __asm__("vldrw.32 %q[even], [%[block]], #16\n vldrw.32 %q[odd], [%[block]], #16"
          : [even] "=w"(even), [odd] "=w"(odd), [block] "+r"(block)
          :
          : "memory");
  _Pragma("GCC unroll 9") for (int32_t tap = 0; tap < tap_count; tap++) {
    __asm__(
        "vldrb.s16 %q[x], [%[pixel]]\n"
        "vldrb.s16 %q[w], [%[block]], #8\n"
        "vmullb.s16 %q[product], %q[x], %q[w]\n"
        "vadd.i32 %q[even], %q[even], %q[product]\n"
        "vmullt.s16 %q[product], %q[x], %q[w]\n"
        "vadd.i32 %q[odd], %q[odd], %q[product]"
        : [even] "+w"(even), [odd] "+w"(odd), [x] "=&w"(x), [w] "=&w"(w), [product] "=&w"(product),
          [block] "+l"(block)
        : [pixel] "l"(taps[tap] + offset)
        : "memory");
  }
  __asm__ volatile(
      "vcvt.f32.s32 %q[even], %q[even]\n"
      "vldrw.32 %q[w], [%[block]], #16\n"
      "vmul.f32 %q[even], %q[even], %q[w]\n"
      "vcvt.f32.s32 %q[odd], %q[odd]\n"
      "vldrw.32 %q[w], [%[block]], #16\n"
      "vmul.f32 %q[odd], %q[odd], %q[w]\n"
      "vcvtn.s32.f32 %q[even], %q[even]\n"
      "vqmovnb.s32 %q[even], %q[even]\n"
      "vcvtn.s32.f32 %q[odd], %q[odd]\n"
      "vqmovnt.s32 %q[even], %q[odd]\n"
      "vqadd.s16 %q[even], %q[even], %[zero]\n"
      "vqmovnb.s16 %q[even], %q[even]\n"
      "vstrb.16 %q[even], [%[target]]"
      : [even] "+w"(even), [odd] "+w"(odd), [w] "=&w"(w), [block] "+&r"(block)
      : [target] "l"(target), [zero] "r"(zero)
      : "memory");
  return block;
}
