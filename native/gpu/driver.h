// What OpenCL and GLES each provide, as one table of functions.
//
// A device has one lock, and its driver is called only between al_device_enter and al_device_leave.
// The memory lock may be taken inside that. So code under the memory lock never waits for a device:
// a buffer gets its driver's object at its first use, and destroying is left to whoever is inside.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "armlab/commands.h"

typedef struct al_driver al_driver;

// The start of a program or a buffer.
typedef struct al_resource al_resource;
struct al_resource {
  al_device *device;
  uintptr_t handle;  // the driver's, or 0
  void (*release)(al_resource *resource);
  al_resource *next;  // waiting to be released
};

struct al_program {
  al_resource resource;
};

// Bytes of a buffer that the host is using.
typedef struct al_window al_window;
struct al_window {
  size_t offset, bytes;
  bool written, open;
  const char *copied;  // what the last map or unmap copied, or NULL
  al_window *next;
};

struct al_buffer {
  al_resource resource;
  size_t bytes;
  uint8_t *host;  // where windows show it; NULL if the host never looks
  bool read_only;
  bool stale;  // the device has written what `host` may not show yet
  al_window *windows;
  void *mapped;  // OpenCL maps the whole buffer, once for all windows
  bool mapped_for_writing;
};

// A binding as a run finds it: in `buffer` or, if that is NULL, at `host`.
typedef struct {
  al_buffer *buffer;
  uint8_t *host;
  size_t offset, bytes;
} al_bound;

// The first of a command's bindings that shows the same host memory as binding `index`.
static inline int32_t al_first_alike(const al_bound *bound, int32_t index) {
  int32_t first = 0;
  while (bound[first].host != bound[index].host || bound[first].bytes != bound[index].bytes)
    first++;
  return first;
}

// The driver's record of a command that was queued.
typedef struct {
  bool timed;
  uintptr_t handles[2];
  uint64_t queued_ns;         // on the host's clock
  uint64_t start_ns, end_ns;  // on the device's, once collected
  int64_t clock_offset_ns;    // from the device's clock to the host's, once collected
  uint32_t timer_epoch;       // when it was queued
  bool unreliable;            // the device's clock jumped, so its times mean nothing
} al_ticket;

struct al_device {
  const al_driver *driver;
  al_device_facts facts;
  pthread_mutex_t lock;
  _Atomic(al_resource *) abandoned;
};

struct al_driver {
  const char *backend, *title;
  al_status (*find)(al_device **devices, int32_t *count, al_error *error);
  al_status (*enter)(al_device *device, al_error *error);  // may be NULL
  void (*leave)(al_device *device);                        // starts whatever was queued

  al_status (*build)(al_program *program, const char *source, const char *entry, char *log,
                     size_t log_bytes, al_error *error);
  void (*release_program)(al_resource *program);

  // `contents` is the buffer's host memory, something to copy, or NULL.
  al_status (*create)(al_buffer *buffer, const void *contents, al_error *error);
  void (*release_buffer)(al_resource *buffer);
  // For a device that shares memory. In both, `buffer->windows` has the other windows.
  al_status (*map)(al_buffer *buffer, al_window *window, al_error *error);
  void (*unmap)(al_buffer *buffer);
  // For any other: reads bytes of the buffer into its host memory, or writes them from there.
  al_status (*copy)(const al_buffer *buffer, size_t offset, size_t bytes, al_access_mode direction,
                    al_error *error);

  al_status (*queue)(al_device *device, const al_command *command, const al_bound *bound,
                     al_ticket *ticket, al_error *error);
  al_status (*finish)(al_device *device, al_error *error);
  // After `finish`: gives up the ticket, and fails if its command did.
  al_status (*collect)(al_device *device, al_ticket *ticket, al_error *error);
};

extern const al_driver al_opencl_driver, al_gles_driver;

// Opens the library that `variable` names, or else the first of `names`, which ends with NULL.
void *al_open_library(const char *variable, const char *const *names, const char *advice,
                      al_error *error);

al_status al_device_enter(al_device *device, al_error *error);
void al_device_leave(al_device *device);

// Releases and frees it now, or when the device is next left. It never waits.
void al_resource_abandon(al_resource *resource);

// A buffer that the host sees at `host`, which must outlive it. It never waits.
al_status al_buffer_declare(al_device *device, void *host, size_t bytes, bool read_only,
                            al_buffer **buffer, al_error *error);
al_status al_buffer_check_size(const al_device *device, size_t bytes, al_error *error);

// Inside the device: makes the driver's object if there is none yet.
al_status al_buffer_realise(al_buffer *buffer, al_error *error);

// Between these two, the buffer's host memory holds the window's bytes. Both may be repeated.
al_status al_window_open(al_buffer *buffer, al_window *window, al_error *error);
void al_window_close(al_buffer *buffer, al_window *window);
