#include "host/tensors/memory_lock.h"

#include <pthread.h>
#include <time.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static uint64_t last_id, last_id_at_fork;

void al_memory_lock(void) { pthread_mutex_lock(&mutex); }

void al_memory_unlock(void) { pthread_mutex_unlock(&mutex); }

bool al_memory_wait(uint64_t deadline_ns) {
  const uint64_t now = al_now_ns(), second = 1000000000;
  if (now >= deadline_ns) return false;
  // Condition variables use the wall clock, and macOS cannot change that.
  struct timespec until;
  clock_gettime(CLOCK_REALTIME, &until);
  const uint64_t nanoseconds = (uint64_t)until.tv_nsec + (deadline_ns - now);
  until.tv_sec += (time_t)(nanoseconds / second);
  until.tv_nsec = (long)(nanoseconds % second);
  pthread_cond_timedwait(&changed, &mutex, &until);
  return true;
}

void al_memory_notify(void) { pthread_cond_broadcast(&changed); }

uint64_t al_memory_next_id(void) { return ++last_id; }

bool al_memory_predates_fork(uint64_t id) { return id <= last_id_at_fork; }

static void restart_in_child(void) {
  last_id_at_fork = last_id;
  pthread_cond_init(&changed, NULL);
  al_memory_unlock();
}

__attribute__((constructor)) static void survive_forks(void) {
  pthread_atfork(al_memory_lock, al_memory_unlock, restart_in_child);
}
