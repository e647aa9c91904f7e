// Makes a plan from any bytes, and runs it if it is accepted and small. A sanitizer is the judge.
#pragma once

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct {
  long tried, accepted, ran, streamed;
} fuzz_counts;

extern fuzz_counts plans_fuzzed;
