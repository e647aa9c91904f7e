#pragma once

#include "armlab/allocator.h"

// Zeroed bytes aligned to AL_ALIGNMENT, or NULL if there is no memory.
void *al_allocate(size_t bytes);

// Takes what al_allocate returned, or NULL.
void al_release(void *memory);

// The same pair for the small structs that keep track of memory.
void *al_record_allocate(size_t bytes);
void al_record_release(void *record);
