// A plan's description, with room for all that it points to.
#pragma once

#include "armlab/image_writer.h"

enum { MAX_OPERANDS = AL_MAX_INPUTS + 1, MAX_BUFFERS = 2 * MAX_OPERANDS + 1, MAX_TURNS = 1024 };

typedef struct {
  al_plan_description description;
  al_plan_step steps[1 + MAX_OPERANDS];
  al_step *subject;  // the step under test; any others are copies
  int64_t buffer_bytes[MAX_BUFFERS];
  uintptr_t buffers[MAX_BUFFERS], constants[MAX_BUFFERS];
  al_stream stream;
  al_ring rings[MAX_OPERANDS];
  al_turn turns[MAX_TURNS];
} draft;

// Makes a stream of a small plan of one valid step. Each operand with a bit in `ringed` goes
// through a ring of the least size, which a copy fills or empties.
void stream_draft(draft *plan, uint8_t ringed);
