#pragma once

#include "armlab/base.h"

// Writes the sentence into `error`, if there is one, and returns `status`.
al_status al_fail(al_error *error, al_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// Each returns from a function that has an `error`.
#define REQUIRE(condition, ...)                                       \
  do {                                                                \
    if (!(condition)) return al_fail(error, AL_INVALID, __VA_ARGS__); \
  } while (0)

#define CHECK(call)                     \
  do {                                  \
    const al_status status = (call);    \
    if (status != AL_OK) return status; \
  } while (0)
