#pragma once

#include "armlab/primitives.h"
#include "runtime/error.h"

#define REQUIRE(condition, ...)                                       \
  do {                                                                \
    if (!(condition)) return al_fail(error, AL_INVALID, __VA_ARGS__); \
  } while (0)

#define CHECK(call)                     \
  do {                                  \
    const al_status status = (call);    \
    if (status != AL_OK) return status; \
  } while (0)

// Checks all that a kernel relies on, other than where the operands lie in their buffers.
al_status al_validate_step(const al_step *step, al_error *error);
