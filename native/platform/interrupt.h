// Lets a long native call notice Ctrl-C or Jupyter's interrupt, which Python only acts on once the
// call has returned. Only Python's main thread watches, since only it receives the exception.
#pragma once

#include <stdbool.h>

// Puts a handler in front of the process's own SIGINT handler, which still runs.
void al_interrupt_watch(void);
bool al_interrupted(void);
void al_interrupt_unwatch(void);
