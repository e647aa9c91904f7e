#pragma once

#include "armlab/base.h"

// Writes the sentence into `error` and returns `status`.
al_status al_fail(al_error *error, al_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
