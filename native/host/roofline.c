// Times the peak loops. In a trial each thread goes on until one deadline, so a late thread lowers
// the rate, and the best trial is the one that the system disturbed least.
#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "armlab/plan.h"
#include "host/allocator.h"
#include "platform/platform.h"
#include "runtime/error.h"
#include "simd/peak_loops.h"

enum {
  TRIALS = 12,
  MOST_TRIALS = 120,  // with those that a thread missed: a woken one may wait for a core
  TRIAL_NS = 300000,
  BYTES_BETWEEN_CLOCKS = 256 << 10,
};

extern al_peak_loops al_portable_peak_loops, al_avx2_peak_loops, al_avx512_peak_loops,
    al_avx512vnni_peak_loops, al_neon_peak_loops, al_neonfp16_peak_loops, al_neondot_peak_loops,
    al_neoni8mm_peak_loops;

static al_peak_loop *const *const loops[AL_ISA_COUNT] = {
    [AL_ISA_REFERENCE] = al_portable_peak_loops,
    [AL_ISA_PORTABLE] = al_portable_peak_loops,
#if defined(__x86_64__)
    [AL_ISA_AVX2] = al_avx2_peak_loops,
    [AL_ISA_AVX512] = al_avx512_peak_loops,
#endif
#if defined(AL_RUNS_avx512vnni)
    [AL_ISA_AVX512VNNI] = al_avx512vnni_peak_loops,
#endif
#if defined(AL_RUNS_neon)
    [AL_ISA_NEON] = al_neon_peak_loops,
#endif
#if defined(AL_RUNS_neonfp16)
    [AL_ISA_NEONFP16] = al_neonfp16_peak_loops,
#endif
#if defined(AL_RUNS_neondot)
    [AL_ISA_NEONDOT] = al_neondot_peak_loops,
#endif
#if defined(AL_RUNS_neoni8mm)
    [AL_ISA_NEONI8MM] = al_neoni8mm_peak_loops,
#endif
};

typedef struct {
  al_peak_loop *loop;
  uint8_t *memory;
  size_t part;  // the bytes of each thread
  uint64_t deadline;
  atomic_int punctual;  // the threads that came in the first half of the trial
  double done[AL_MAX_THREADS];
  size_t next[AL_MAX_THREADS];  // a trial goes on where the last one stopped
} trial;

static void run_until_deadline(void *context, int32_t thread) {
  trial *shared = context;
  uint8_t *own = shared->memory + (size_t)thread * shared->part;
  size_t at = shared->next[thread];
  double done = 0;
  if (al_now_ns() < shared->deadline - TRIAL_NS / 2) shared->punctual++;
  do {
    for (size_t since_clock = 0; since_clock < BYTES_BETWEEN_CLOCKS;) {
      const size_t left = shared->part - at;
      const size_t bytes = left < BYTES_BETWEEN_CLOCKS ? left : BYTES_BETWEEN_CLOCKS;
      const size_t work = shared->loop(own + at, bytes);
      at = bytes == left ? 0 : at + bytes;
      since_clock += work;
      done += (double)work;
    }
  } while (al_now_ns() < shared->deadline);
  shared->next[thread] = at;
  shared->done[thread] += done;
}

static double rate_of_trial(trial *shared, int32_t threads) {
  memset(shared->done, 0, sizeof shared->done);
  shared->punctual = 0;
  const uint64_t start = al_now_ns();
  shared->deadline = start + TRIAL_NS;
  al_threads_run(threads, run_until_deadline, shared);
  const double seconds = (double)(al_now_ns() - start) * 1e-9;
  double done = 0;
  for (int32_t i = 0; i < threads; i++) done += shared->done[i];
  return done / seconds;
}

al_status al_measure_peak(al_peak peak, al_isa isa, int32_t threads, size_t bytes, double *rate,
                          al_error *error) {
  if ((unsigned)peak >= AL_PEAK_COUNT || threads < 1 || threads > AL_MAX_THREADS) {
    return al_fail(error, AL_INVALID, "peak %d cannot be measured on %d threads", peak, threads);
  }
  if (!al_isa_available(isa)) {
    return al_fail(error, AL_UNSUPPORTED, "this machine cannot run %s", al_isa_name(isa));
  }
  const size_t blocks = bytes / (size_t)threads / AL_PEAK_BLOCK;
  trial shared = {.loop = loops[isa][peak], .part = (blocks ? blocks : 1) * AL_PEAK_BLOCK};
  shared.memory = al_allocate(shared.part * (size_t)threads);
  if (!shared.memory) {
    return al_fail(error, AL_NO_MEMORY, "there is no memory left to measure the bandwidth in");
  }
  memset(shared.memory, 1, shared.part * (size_t)threads);  // unwritten pages are all one page
  *rate = 0;
  for (int tried = 0, complete = 0; complete < TRIALS && tried < MOST_TRIALS; tried++) {
    *rate = fmax(*rate, rate_of_trial(&shared, threads));
    complete += shared.punctual == threads;
  }
  al_release(shared.memory);
  return AL_OK;
}
