// The process's thread pool. Workers start when first needed, spin briefly after a job, then
// sleep. A forked child abandons them and starts its own.
#include "platform/platform.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

#include "armlab/image.h"
#include "armlab/threads.h"

enum {
  SPIN_NS = 200000,  // outlasts the gap between steps, and between runs in a Python loop
  SPINS_BETWEEN_CLOCKS = 32,
  NS_BETWEEN_MOVES = 1000000,  // so that callers on two cores do not chase the workers to and fro
};

// The gate is one word, so that a hand-over moves one cache line between the cores. From its lowest
// bit it has the workers inside, whether it is open, the job's threads and the job's number.
enum { INSIDE = (1 << 15) - 1, OPEN = 1 << 15, THREADS_SHIFT = 16, NUMBER_SHIFT = 32 };
static int32_t threads_of(uint64_t gate) { return (uint16_t)(gate >> THREADS_SHIFT); }
static uint32_t number_of(uint64_t gate) { return (uint32_t)(gate >> NUMBER_SHIFT); }

typedef struct {
  _Alignas(AL_ALIGNMENT) atomic_bool asleep;
  pthread_t thread;
  pthread_mutex_t lock;
  pthread_cond_t wake;
} worker;

static struct {
  _Alignas(2 * AL_ALIGNMENT) _Atomic uint64_t gate;
  al_job *job;
  void *context;

  _Alignas(2 * AL_ALIGNMENT) pthread_mutex_t turn;  // of the callers; it guards what follows
  int32_t started;                                  // workers 1 to `started` exist
  uint32_t jobs;
  int avoided_core;
  uint64_t next_move_ns;
  worker workers[AL_MAX_THREADS];
} pool;

static void relax(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

static bool is_new_call(uint64_t gate, int32_t index, uint32_t last_seen) {
  return number_of(gate) != last_seen && index < threads_of(gate);
}

// Returns the gate, which may have closed already.
static uint64_t wait_for_call(worker *self, int32_t index, uint32_t last_seen) {
  for (;;) {
    const uint64_t deadline = al_now_ns() + SPIN_NS;
    do {
      for (int spin = 0; spin < SPINS_BETWEEN_CLOCKS; spin++, relax()) {
        const uint64_t gate = atomic_load(&pool.gate);
        if (is_new_call(gate, index, last_seen)) return gate;
      }
    } while (al_now_ns() < deadline);
    pthread_mutex_lock(&self->lock);
    atomic_store(&self->asleep, true);
    if (is_new_call(atomic_load(&pool.gate), index, last_seen)) atomic_store(&self->asleep, false);
    while (atomic_load(&self->asleep)) pthread_cond_wait(&self->wake, &self->lock);
    pthread_mutex_unlock(&self->lock);
  }
}

static void wake(worker *other) {
  if (!atomic_load(&other->asleep)) return;
  pthread_mutex_lock(&other->lock);
  atomic_store(&other->asleep, false);
  pthread_mutex_unlock(&other->lock);
  pthread_cond_signal(&other->wake);
}

static bool enter_gate(uint64_t *gate, int32_t index) {
  while ((*gate & OPEN) && index < threads_of(*gate)) {
    if (atomic_compare_exchange_weak(&pool.gate, gate, *gate + 1)) return true;
  }
  return false;
}

static void *work(void *argument) {
  worker *self = argument;
  const int32_t index = (int32_t)(self - pool.workers);
  for (uint64_t gate = 0;;) {
    gate = wait_for_call(self, index, number_of(gate));
    if (!enter_gate(&gate, index)) continue;
    pool.job(pool.context, index);
    atomic_fetch_sub(&pool.gate, 1);
  }
  return NULL;
}

#if defined(__linux__)
static cpu_set_t big_cores;  // empty if all cores are alike
#endif

void al_threads_prefer(const int32_t *cores, int32_t count) {
#if defined(__linux__)
  CPU_ZERO(&big_cores);
  for (int32_t i = 0; i < count; i++) CPU_SET(cores[i], &big_cores);
#else
  (void)cores, (void)count;
#endif
}

// Linux often wakes a worker on the caller's own core, where the two take turns for many
// milliseconds. So the workers may use each of the caller's cores but the one that it is on.
// The first workers keep to the big cores, and a caller on a little one is moved to a big one.
static void keep_workers_off_this_core(void) {
#if defined(__linux__)
  int core = sched_getcpu();
  if (core == pool.avoided_core || core < 0 || al_now_ns() < pool.next_move_ns) return;
  pool.avoided_core = core;
  pool.next_move_ns = al_now_ns() + NS_BETWEEN_MOVES;
  cpu_set_t others, big;
  if (sched_getaffinity(0, sizeof others, &others) || CPU_COUNT(&others) < 2) return;
  CPU_AND(&big, &big_cores, &others);
  const int big_count = CPU_COUNT(&big);
  if (big_count && !CPU_ISSET(core, &big) && !sched_setaffinity(0, sizeof big, &big)) {
    pool.avoided_core = core = sched_getcpu();
    sched_setaffinity(0, sizeof others, &others);
  }
  CPU_CLR(core, &others);
  CPU_CLR(core, &big);
  for (int32_t i = 1; i <= pool.started; i++) {
    pthread_setaffinity_np(pool.workers[i].thread, sizeof others, i < big_count ? &big : &others);
  }
#endif
}

static bool start(worker *self) {
  atomic_store(&self->asleep, false);
  pthread_mutex_init(&self->lock, NULL);
  pthread_cond_init(&self->wake, NULL);
  // Signals belong to the program's own threads, and a new thread inherits this mask.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  bool started = pthread_create(&self->thread, NULL, work, self) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (started) pthread_detach(self->thread);
  pool.avoided_core = -1;
  pool.next_move_ns = 0;
  return started;
}

static void reset(void) {
  pthread_mutex_init(&pool.turn, NULL);
  atomic_store(&pool.gate, 0);
  pool.started = 0;
}

static void initialise(void) {
  reset();
  pthread_atfork(NULL, NULL, reset);
}

static void wait_for_stragglers(void) {
  for (const uint64_t deadline = al_now_ns() + SPIN_NS; al_now_ns() < deadline;) {
    for (int spin = 0; spin < SPINS_BETWEEN_CLOCKS; spin++, relax()) {
      if (!(atomic_load(&pool.gate) & INSIDE)) return;
    }
  }
  while (atomic_load(&pool.gate) & INSIDE) sched_yield();  // one may be waiting for this very core
}

void al_threads_run(int32_t threads, al_job *job, void *context) {
  if (threads == 1) {
    job(context, 0);
    return;
  }
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, initialise);
  pthread_mutex_lock(&pool.turn);
  // If the system refuses a thread, those that exist do its share, as the trace shows.
  while (pool.started < threads - 1 && start(&pool.workers[pool.started + 1])) pool.started++;
  keep_workers_off_this_core();
  pool.job = job;
  pool.context = context;
  atomic_store(&pool.gate,
               (uint64_t)++pool.jobs << NUMBER_SHIFT | (uint64_t)threads << THREADS_SHIFT | OPEN);
  for (int32_t i = 1; i < threads && i <= pool.started; i++) wake(&pool.workers[i]);

  job(context, 0);

  if (atomic_fetch_sub(&pool.gate, OPEN) & INSIDE) wait_for_stragglers();
  pthread_mutex_unlock(&pool.turn);
}
