// Streams: consecutive steps that take turns on a few rows each, and pass them on through rings.
#pragma once

#include "armlab/cpu.h"

// Row y lies in slot y % rows. Each lane has its own slots, after those of the lane before. An
// operand of the stream is in the ring if it starts in the first slot.
typedef struct {
  int32_t buffer, rows;
  int64_t offset, pitch;
} al_ring;

// One call of a step's kernel. Its rows are counted through all planes, and lie in one.
typedef struct {
  int32_t step, band, row_begin, row_end;
} al_turn;

// One thread takes all the turns of a band, in order, in a lane that no other is using.
// The tables must outlive the plan.
typedef struct {
  int32_t first_step, end_step, lanes;
  const al_ring *rings;
  const al_turn *turns;  // sorted by band, and no band is empty
  int32_t ring_count, turn_count;
} al_stream;
