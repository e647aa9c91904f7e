#include "runtime/error.h"

#include "platform/platform.h"

al_status al_fail(al_error *error, al_status status, const char *format, ...) {
  if (!error) return status;
  va_list arguments;
  va_start(arguments, format);
  al_format(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  error->step = -1;
  return status;
}
