#include "core/threads.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

#include "armlab/plan.h"

enum {
  SPIN_NS = 200000,     // outlasts the gap between steps, and between runs in a Python loop
  GATE_OPEN = 1 << 30,  // the gate's lower bits count the workers inside
};

typedef struct {
  _Alignas(AL_ALIGNMENT) atomic_bool called;
  atomic_bool asleep;
  pthread_mutex_t lock;
  pthread_cond_t wake;
} worker;

static struct {
  pthread_mutex_t turn;
  atomic_int gate;
  int32_t started;  // workers 1 to `started` exist
  int32_t threads;
  al_job *job;
  void *context;
  worker workers[AL_MAX_THREADS];
} pool;

static void relax(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

static void wait_for_call(worker *self) {
  uint64_t deadline = al_now_ns() + SPIN_NS;
  while (!atomic_load(&self->called) && al_now_ns() < deadline) relax();
  if (!atomic_load(&self->called)) {
    pthread_mutex_lock(&self->lock);
    atomic_store(&self->asleep, true);
    while (!atomic_load(&self->called)) pthread_cond_wait(&self->wake, &self->lock);
    atomic_store(&self->asleep, false);
    pthread_mutex_unlock(&self->lock);
  }
  atomic_store(&self->called, false);
}

static void call(worker *other) {
  atomic_store(&other->called, true);
  if (!atomic_load(&other->asleep)) return;
  pthread_mutex_lock(&other->lock);
  pthread_cond_signal(&other->wake);
  pthread_mutex_unlock(&other->lock);
}

static bool enter_gate(void) {
  int gate = atomic_load(&pool.gate);
  while (gate & GATE_OPEN) {
    if (atomic_compare_exchange_weak(&pool.gate, &gate, gate + 1)) return true;
  }
  return false;
}

static void *work(void *argument) {
  worker *self = argument;
  int32_t index = (int32_t)(self - pool.workers);
  for (;;) {
    wait_for_call(self);
    if (!enter_gate()) continue;
    if (index < pool.threads) pool.job(pool.context, index);
    atomic_fetch_sub(&pool.gate, 1);
  }
  return NULL;
}

static bool start(worker *self) {
  atomic_store(&self->called, false);
  atomic_store(&self->asleep, false);
  pthread_mutex_init(&self->lock, NULL);
  pthread_cond_init(&self->wake, NULL);
  // Signals belong to the program's own threads, and a new thread inherits this mask.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  bool started = pthread_create(&thread, NULL, work, self) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (started) pthread_detach(thread);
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
  pool.threads = threads;
  pool.job = job;
  pool.context = context;
  atomic_store(&pool.gate, GATE_OPEN);
  for (int32_t i = 1; i < threads && i <= pool.started; i++) call(&pool.workers[i]);

  job(context, 0);

  atomic_fetch_and(&pool.gate, ~GATE_OPEN);
  uint64_t deadline = al_now_ns() + SPIN_NS;
  while (atomic_load(&pool.gate)) {
    if (al_now_ns() < deadline) {
      relax();
    } else {
      sched_yield();  // the straggler may be waiting for this very core
    }
  }
  pthread_mutex_unlock(&pool.turn);
}
