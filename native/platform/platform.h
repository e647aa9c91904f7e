// All that native/runtime asks of the machine. posix/ is for an operating system, and bare/ for
// none. Each also defines al_now_ns (armlab/base.h) and al_isa_available (armlab/cpu.h).
#pragma once

#include <stdarg.h>

#include "armlab/base.h"

typedef void al_job(void *context, int32_t thread);

// Calls `job` on this thread, as thread 0, and offers it to the workers 1 to `threads` - 1.
// A worker may miss it, or not exist, so the job hands out its work through a shared counter.
// Returns once every thread that joined has left. Callers take turns.
void al_threads_run(int32_t threads, al_job *job, void *context);

// Between these two, al_interrupted says whether Ctrl-C has come. Python only acts on that once a
// native call has returned, and only its main thread watches, since only it gets the exception.
void al_interrupt_watch(void);
void al_interrupt_unwatch(void);
bool al_interrupted(void);

// As vsnprintf, as far as the platform can.
void al_format(char *text, size_t bytes, const char *format, va_list arguments);

// Cheaper than the clock, but in no known unit.
static inline uint64_t al_ticks(void) {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  uint64_t ticks;
  __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#else
  return al_now_ns();
#endif
}
