// OpenCL and GLES devices, their programs and their buffers. The drivers are opened at the first
// al_devices_find. Every call may come from any thread. In a child that was forked after a driver
// was opened, calls fail and destroying leaves the driver alone.
#pragma once

#include "armlab/base.h"

enum { AL_MAX_DEVICES = 16, AL_DEVICE_TEXT_BYTES = 160 };

typedef enum { AL_API_OPENCL, AL_API_GLES, AL_API_COUNT } al_device_api;

// What the driver says of a device, held to what 32-bit positions can reach.
typedef struct {
  char name[AL_DEVICE_TEXT_BYTES], vendor[AL_DEVICE_TEXT_BYTES], version[AL_DEVICE_TEXT_BYTES];
  bool is_gpu;
  bool shares_memory;     // it was seen to work in host memory itself, not in a copy
  bool has_timestamps;    // without them, a timed run waits for each command and reads the host's
  int64_t buffer_bytes;   // of one buffer
  int64_t binding_bytes;  // of the part of a buffer that a kernel sees
  int32_t bindings;
  int32_t group_size, group_shape[3], groups[3];
  int32_t shared_bytes;
  int32_t loop_iterations;  // of all loops of one invocation together
  int32_t lanes;            // of the widest vector of floats that repays its use: 4, 8 or 16
} al_device_facts;

// Lasts as long as the process.
typedef struct al_device al_device;

// Writes at most AL_MAX_DEVICES. Fails, with advice, if there is no driver or no device.
al_status al_devices_find(al_device_api api, al_device **devices, int32_t *count, al_error *error);
const al_device_facts *al_device_describe(const al_device *device);

typedef struct al_program al_program;

// The source is OpenCL C with a kernel named `entry`, or a GLSL ES compute shader. If the compiler
// refuses it, `log` has as much of what it said as fits.
al_status al_program_build(al_device *device, const char *source, const char *entry, char *log,
                           size_t log_bytes, al_program **program, al_error *error);
void al_program_destroy(al_program *program);

typedef struct al_buffer al_buffer;

// A buffer that the host never reads: a copy of `contents`, or with NULL, unspecified bytes.
al_status al_buffer_create(al_device *device, const void *contents, size_t bytes,
                           al_buffer **buffer, al_error *error);
void al_buffer_destroy(al_buffer *buffer);

// A place in a buffer. Where a plan's buffer is on a device, its "address" points to one of these.
typedef struct {
  al_buffer *buffer;
  int64_t offset;
} al_region;
