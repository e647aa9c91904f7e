// What the whole ABI shares: statuses, element types, limits and the clock.
//
// The cffi declarations are read from the headers in this folder, and the primitives' definition.h,
// with their preprocessor lines dropped. So they hold plain declarations only: constants are enums.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { AL_MAX_RANK = 6, AL_ALIGNMENT = 64 };

typedef enum {
  AL_OK,
  AL_INVALID,      // an argument is wrong
  AL_WRONG_STATE,  // the call is not allowed at this point of the object's life
  AL_UNSUPPORTED,  // valid, but not on this machine or back end
  AL_NO_MEMORY,
  AL_CANCELLED,
  AL_SYSTEM,  // the operating system refused
} al_status;

// Filled by a call that fails. The core never aborts.
typedef struct {
  int32_t step;  // the step at fault, or -1
  char message[320];
} al_error;

typedef enum {
  AL_BOOL,
  AL_UINT8,
  AL_INT8,
  AL_UINT16,
  AL_INT16,
  AL_UINT32,
  AL_INT32,
  AL_UINT64,
  AL_INT64,
  AL_FLOAT16,
  AL_FLOAT32,
  AL_DTYPE_COUNT,
} al_dtype;

// Bytes in one element; 0 for a value that is no dtype.
size_t al_dtype_size(al_dtype dtype);

// One of a step's tables, as the bytes from the first of them. A step holds no address.
typedef uint32_t al_table;

// Monotonic nanoseconds: the clock of every trace event.
uint64_t al_now_ns(void);
