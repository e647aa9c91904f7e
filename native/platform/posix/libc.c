// The clock and the formatting of messages, from the C library.
#include <stdio.h>
#include <time.h>

#include "platform/platform.h"

uint64_t al_now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

void al_format(char *text, size_t bytes, const char *format, va_list arguments) {
  vsnprintf(text, bytes, format, arguments);
}
