// Which instruction sets this processor runs, asked at run time.
#include "primitives/kernel.h"

#if defined(__x86_64__)

// The builtin reads cpuid, and also checks that the operating system saves the wide registers.
static bool processor_runs(al_isa isa) {
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#if defined(AL_EMULATE_AVX512)
  const bool avx512 = true, vnni = true;
#else
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  const bool vnni = __builtin_cpu_supports("avx512vnni");
#endif
  if (isa == AL_ISA_AVX512VNNI) return avx2 && avx512 && vnni;
  return avx2 && (isa == AL_ISA_AVX2 || (isa == AL_ISA_AVX512 && avx512));
}

#elif defined(__aarch64__)

#if defined(__APPLE__)
#include <sys/sysctl.h>

static bool has_feature(const char *name) {
  int present = 0;
  size_t size = sizeof present;
  return sysctlbyname(name, &present, &size, NULL, 0) == 0 && present;
}
static bool has_float16(void) { return has_feature("hw.optional.neon_fp16"); }
static bool has_dot_product(void) { return has_feature("hw.optional.arm.FEAT_DotProd"); }
static bool has_i8mm(void) { return has_feature("hw.optional.arm.FEAT_I8MM"); }
#else
#include <sys/auxv.h>

// Linux's HWCAP_ASIMDHP, HWCAP_ASIMDDP and HWCAP2_I8MM, which older C libraries do not name.
enum { FLOAT16_BIT = 1 << 10, DOT_PRODUCT_BIT = 1 << 20, I8MM_BIT = 1 << 13 };
static bool has_float16(void) { return getauxval(AT_HWCAP) & FLOAT16_BIT; }
static bool has_dot_product(void) { return getauxval(AT_HWCAP) & DOT_PRODUCT_BIT; }
static bool has_i8mm(void) { return getauxval(AT_HWCAP2) & I8MM_BIT; }
#endif

static bool processor_runs(al_isa isa) {
  if (isa == AL_ISA_NEONI8MM) return has_float16() && has_dot_product() && has_i8mm();
  if (isa == AL_ISA_NEONDOT) return has_float16() && has_dot_product();
  if (isa == AL_ISA_NEONFP16) return has_float16();
  return isa == AL_ISA_NEON;
}

#elif defined(__arm__) && defined(__linux__)
#include <sys/auxv.h>

// Linux's HWCAP_NEON and HWCAP_VFPv4.
enum { NEON_BITS = 1 << 12 | 1 << 16 };
static bool processor_runs(al_isa isa) {
  return isa == AL_ISA_NEON && (getauxval(AT_HWCAP) & NEON_BITS) == NEON_BITS;
}

#else

static bool processor_runs(al_isa isa) {
  (void)isa;
  return false;
}

#endif

bool al_isa_available(al_isa isa) {
  if (isa == AL_ISA_REFERENCE || isa == AL_ISA_PORTABLE) return true;
  return processor_runs(isa) &&
         al_kernel_at(isa, AL_PRIMITIVE_CONVOLUTION, 0);  // each set has these
}
