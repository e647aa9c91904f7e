// Linked with an export, named "model", in place of its image and of an operating system.
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

// The emulator puts the image at this address, so a build holds no weights.
__asm__(".globl model_al_exported_image\n.set model_al_exported_image, " IMAGE_ADDRESS);

// The emulated core is chosen to have what the plan asks about.
unsigned long getauxval(unsigned long kind) { return (void)kind, ~0ul; }

#define WEAK __attribute__((weak))

WEAK int model_connect(void *memory) { return (void)memory, 0; }  // unless reader.c is linked

// Unless qemu.c is linked, it is never called, but the linker keeps only what it leads to.
int model_init(void *memory), model_run(void *memory);
WEAK int al_entry(void *memory) {
  return model_init(memory) || model_connect(memory) || model_run(memory);
}

WEAK int main(void) { return 0; }  // for musl's start-up code, if that is linked

// What armlab's own C calls and Zig's built-in functions lack. With these, only a custom operator
// can need musl, whose first build takes longer than that of all the kernels.

WEAK char *strncat(char *text, const char *more, size_t most) {
  char *end = text + strlen(text);
  while (most-- && *more) *end++ = *more++;
  return *end = 0, text;
}

WEAK void *memchr(const void *bytes, int wanted, size_t count) {
  for (const unsigned char *at = bytes; count--; at++) {
    if (*at == (unsigned char)wanted) return (void *)at;
  }
  return NULL;
}

// A sum of that size has no bits for a fraction, so the addition rounds.
WEAK float rintf(float x) {
  return fabsf(x) < 0x1p23f ? copysignf(fabsf(x) + 0x1p23f - 0x1p23f, x) : x;
}

WEAK double rint(double x) { return fabs(x) < 0x1p52 ? copysign(fabs(x) + 0x1p52 - 0x1p52, x) : x; }

WEAK long long llrintf(float x) { return (long long)rintf(x); }

// As a double, every float is normal, and its product with a power of two is exact.
typedef union {
  double value;
  uint64_t bits;
} wide;

WEAK float ldexpf(float x, int power) {
  const int limited = power < -400 ? -400 : power > 400 ? 400 : power;
  return (float)(x * (wide){.bits = (uint64_t)(1023 + limited) << 52}.value);
}

WEAK int ilogbf(float x) {
  if (x == 0) return FP_ILOGB0;
  if (!isfinite(x)) return isnan(x) ? FP_ILOGBNAN : INT_MAX;
  return (int)((wide){fabsf(x)}.bits >> 52) - 1023;
}

WEAK float nextafterf(float x, float towards) {
  if (isnan(x) || isnan(towards)) return x + towards;
  if (x == towards) return towards;
  if (x == 0) return copysignf(0x1p-149f, towards);
  uint32_t bits;
  memcpy(&bits, &x, sizeof bits);
  bits = (x < towards) == (x > 0) ? bits + 1 : bits - 1;
  memcpy(&x, &bits, sizeof bits);
  return x;
}
