// Counts the straight runs of instructions that an emulated core executes, for each step.
#pragma once

#include "armlab/base.h"

typedef struct {
  uint32_t address, bytes;
  int32_t step;  // -1 for the executor
  int64_t times;
} al_block_count;

// The caller sets `step` and `return_address` as a kernel is entered.
typedef struct {
  al_block_count *counts;  // a hash table that starts as zeros
  uint32_t capacity, used;
  int32_t step;
  uint64_t return_address;
  bool is_full;
} al_block_counter;

// It has the signature of Unicorn's hook for blocks.
void al_count_block(void *engine, uint64_t address, uint32_t bytes, al_block_counter *counter);
