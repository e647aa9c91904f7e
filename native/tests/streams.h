#pragma once

#include "armlab/cpu.h"

// Runs the step in a stream, between two rings, and on whole tensors. Returns NULL if the bits are
// the same, or if it is no step that streams.
const char *compare_with_stream(const al_step *step, al_isa isa);
