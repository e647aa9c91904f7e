// Runs a plan image as firmware would, in static memory and over the bare platform.
// It reads the image and then the inputs' bytes, and writes the inputs' and the results' bytes.
#include <stdio.h>

#include "armlab/plan.h"

enum { MOST_BYTES = 4 << 20, MOST_BUFFERS = 16 };

static union {
  al_image header;
  _Alignas(AL_ALIGNMENT) uint8_t bytes[MOST_BYTES];
} flash;
static _Alignas(AL_ALIGNMENT) uint8_t ram[MOST_BYTES];

static int fail(const char *message) {
  fprintf(stderr, "%s\n", message);
  return 1;
}

int main(void) {
  const al_image *image = &flash.header;
  size_t length = fread(flash.bytes, 1, sizeof *image, stdin);
  if (image->bytes > MOST_BYTES || image->memory_bytes > MOST_BYTES) return fail("too large");
  length += fread(flash.bytes + length, 1, (size_t)image->bytes - length, stdin);
  for (size_t i = 0; i < sizeof ram; i++) ram[i] = 0xDB;  // it may hold anything at first

  const al_plan_source source = {image, length, ram, .memory_bytes = (size_t)image->memory_bytes};
  al_plan *plan;
  al_error error;
  if (al_plan_load(&source, &plan, &error)) return fail(error.message);

  // The variable buffers come first: the arena, the inputs and the results.
  const al_image_buffer *buffers = (const al_image_buffer *)(flash.bytes + image->buffers.offset);
  uintptr_t addresses[MOST_BUFFERS];
  int32_t count = 0;
  for (size_t used = source.memory_bytes;
       count < image->buffers.count && buffers[count].kind == AL_BUFFER_VARIABLE; count++) {
    const size_t start = used + -used % AL_ALIGNMENT, bytes = (size_t)buffers[count].bytes;
    if ((used = start + bytes) > sizeof ram || count == MOST_BUFFERS) return fail("too large");
    addresses[count] = (uintptr_t)(ram + start);
    if (count && fread(ram + start, 1, bytes, stdin) % bytes) return fail("an input is cut short");
  }
  if (al_plan_run(plan, addresses, 0, image->steps.count, NULL, false, &error)) {
    return fail(error.message);
  }
  for (int32_t i = 1; i < count; i++)
    fwrite((void *)addresses[i], 1, (size_t)buffers[i].bytes, stdout);
  return 0;
}
