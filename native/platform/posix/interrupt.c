// Lets a long native call notice Ctrl-C, by putting a handler in front of the process's own SIGINT
// handler, which still runs.
#include "platform/platform.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

static struct sigaction previous;
static bool watching;
static int depth;  // a step that calls back into Python may start another run
static pthread_t watcher;
static atomic_bool interrupted;

static void on_interrupt(int number, siginfo_t *info, void *context) {
  atomic_store(&interrupted, true);
  if (previous.sa_flags & SA_SIGINFO) {
    previous.sa_sigaction(number, info, context);
  } else {
    previous.sa_handler(number);
  }
}

// A driver's LLVM swaps handlers too: it puts back the one that it found when a signal comes.
static bool is_installed(void) {
  struct sigaction current;
  sigaction(SIGINT, NULL, &current);
  return (current.sa_flags & SA_SIGINFO) && current.sa_sigaction == on_interrupt;
}

void al_interrupt_watch(void) {
  if (depth++) return;
  watcher = pthread_self();
  atomic_store(&interrupted, false);
  if (!is_installed()) sigaction(SIGINT, NULL, &previous);
  watching = previous.sa_handler != SIG_IGN && previous.sa_handler != SIG_DFL;
  if (!watching) return;
  struct sigaction ours = previous;
  ours.sa_sigaction = on_interrupt;
  ours.sa_flags |= SA_SIGINFO;
  sigaction(SIGINT, &ours, NULL);
}

bool al_interrupted(void) { return atomic_load_explicit(&interrupted, memory_order_relaxed); }

void al_interrupt_unwatch(void) {
  if (--depth) return;
  if (watching && is_installed()) sigaction(SIGINT, &previous, NULL);
  watching = false;
}

// If another thread forked, the watched run does not go on in the child.
static void restart_in_child(void) {
  if (!depth || pthread_equal(watcher, pthread_self())) return;
  depth = 1;
  al_interrupt_unwatch();
}

__attribute__((constructor)) static void survive_forks(void) {
  pthread_atfork(NULL, NULL, restart_in_child);
}
