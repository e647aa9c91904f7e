// A machine with no operating system: one thread, no signals and no stdio.
#include "platform/platform.h"

#include "armlab/cpu.h"

// The calling thread takes the pieces of the workers that do not exist.
void al_threads_run(int32_t threads, al_job *job, void *context) {
  (void)threads;
  job(context, 0);
}

void al_interrupt_watch(void) {}
void al_interrupt_unwatch(void) {}
bool al_interrupted(void) { return false; }

// Only traces read the clock. A firmware that wants them defines this over its own timer.
__attribute__((weak)) uint64_t al_now_ns(void) { return 0; }

// There is nobody to ask, so the processor has what the compiler was told.
bool al_isa_available(al_isa isa) {
#if defined(__aarch64__)
  if (isa == AL_ISA_NEON) return true;
#endif
#if defined(__ARM_FEATURE_DOTPROD)
  if (isa == AL_ISA_NEONDOT) return true;
#endif
#if defined(__ARM_FEATURE_MATMUL_INT8)
  if (isa == AL_ISA_NEONI8MM) return true;
#endif
  return isa == AL_ISA_REFERENCE || isa == AL_ISA_PORTABLE;
}

// The sentence keeps its %d and %s: filling them in would cost more flash than most kernels.
void al_format(char *text, size_t bytes, const char *format, va_list arguments) {
  (void)arguments;
  for (; *format && bytes > 1; bytes--) *text++ = *format++;
  *text = 0;
}
