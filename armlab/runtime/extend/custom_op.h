// What comes before a custom operator's C. c_code.py defines the macros that start with AL_.
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// Packed elements, aligned to their own size only. An optional input that is absent has no data.
typedef struct {
  void *data;
  int64_t count, itemsize, rank, shape[6];
} al_tensor;

typedef struct {
  struct {
    char al_unused;
    AL_PARAMETERS
  } parameters;
  void *state;  // the bytes of the array that prepare put in context.state, or NULL
  int64_t input_count, output_count;
} al_context;

// Returns NULL, or a message that ends the run.
const char *invoke(const al_context *context, const al_tensor *inputs, const al_tensor *outputs);

typedef struct {
  const al_context *context;
  al_tensor *tensors;
  const int64_t *places;  // for each tensor, its buffer (or -1) and its offset
} al_custom_step;

// The core's hook. A call starts with the addresses of the run's buffers.
int al_custom_run(const al_custom_step *step, const uintptr_t *const *call, char *error) {
  const al_context *context = step->context;
  for (int64_t i = 0; i < context->input_count + context->output_count; i++) {
    const int64_t buffer = step->places[2 * i], offset = step->places[2 * i + 1];
    step->tensors[i].data = buffer < 0 ? NULL : (char *)(*call)[buffer] + offset;
  }
  const char *message = invoke(context, step->tensors, step->tensors + context->input_count);
  if (!message) return 0;
  error[AL_MESSAGE_AT] = 0;
  strncat(error + AL_MESSAGE_AT, message, AL_MESSAGE_BYTES - 1);
  return AL_FAILED;
}
