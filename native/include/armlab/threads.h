// The process's pool of threads.
#pragma once

#include "armlab/base.h"

// Names the big cores, by Linux's numbers, before any run. While there are enough of them, the
// threads of a job run on those. Each thread also stays within the cores that its caller may use.
void al_threads_prefer(const int32_t *cores, int32_t count);
