// One lock guards every handle, pool, storage count and the event ring. It is held for bookkeeping
// only: never during a copy, a run, or a call into Python.
#pragma once

#include "armlab/base.h"

void al_memory_lock(void);
void al_memory_unlock(void);

// The rest need the lock.

// Gives up the lock until al_memory_notify is called. False once `deadline_ns` has passed.
bool al_memory_wait(uint64_t deadline_ns);
void al_memory_notify(void);

// A number that grows with every call: it names handles and orders accesses.
uint64_t al_memory_next_id(void);

// Whether an id is older than the fork that made this process, so that its thread may be gone.
bool al_memory_predates_fork(uint64_t id);
