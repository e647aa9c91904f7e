// Device buffers, and the windows through which the host uses them.
//
// The host always sees memory of armlab's own, so a view outlives its window. A device that shares
// memory works in those very bytes. For any other they are a mirror, copied when the two differ.
#include "gpu/driver.h"
#include "host/allocator.h"
#include "runtime/error.h"

al_status al_buffer_check_size(const al_device *device, size_t bytes, al_error *error) {
  if (bytes <= (size_t)device->facts.buffer_bytes) return AL_OK;
  return al_fail(error, AL_NO_MEMORY,
                 "%zu bytes is past the limit of %lld for one buffer on %.100s. Use a smaller "
                 "tensor, or the cpu back end.",
                 bytes, (long long)device->facts.buffer_bytes, device->facts.name);
}

al_status al_buffer_declare(al_device *device, void *host, size_t bytes, bool read_only,
                            al_buffer **buffer, al_error *error) {
  const al_status status = al_buffer_check_size(device, bytes, error);
  if (status) return status;
  if (!(*buffer = al_record_allocate(sizeof **buffer))) {
    return al_fail(error, AL_NO_MEMORY, "out of memory");
  }
  **buffer = (al_buffer){.resource = {.device = device, .release = device->driver->release_buffer},
                         .bytes = bytes,
                         .host = host,
                         .read_only = read_only};
  return AL_OK;
}

al_status al_buffer_realise(al_buffer *buffer, al_error *error) {
  if (buffer->resource.handle) return AL_OK;
  return buffer->resource.device->driver->create(buffer, buffer->host, error);
}

al_status al_buffer_create(al_device *device, const void *contents, size_t bytes,
                           al_buffer **buffer, al_error *error) {
  al_buffer *made = NULL;
  al_status status = al_buffer_declare(device, NULL, bytes, false, &made, error);
  if (status) return status;
  if (!(status = al_device_enter(device, error))) {
    status = device->driver->create(made, contents, error);
    al_device_leave(device);
  }
  if (status) al_buffer_destroy(made);
  *buffer = status ? NULL : made;
  return status;
}

void al_buffer_destroy(al_buffer *buffer) { al_resource_abandon(&buffer->resource); }

// Where another window is being written, the mirror is the newer of the two.
static bool is_being_written(const al_buffer *buffer, const al_window *window) {
  for (const al_window *other = buffer->windows; other; other = other->next) {
    if (other->written && other->offset < window->offset + window->bytes &&
        window->offset < other->offset + other->bytes) {
      return true;
    }
  }
  return false;
}

static al_status show(al_buffer *buffer, al_window *window, al_error *error) {
  const al_device *device = buffer->resource.device;
  if (device->facts.shares_memory) return device->driver->map(buffer, window, error);
  if (!buffer->stale || is_being_written(buffer, window)) return AL_OK;
  CHECK(device->driver->copy(buffer, window->offset, window->bytes, AL_READ, error));
  window->copied = "from the device";
  buffer->stale = window->bytes < buffer->bytes;
  return AL_OK;
}

static void hide(al_buffer *buffer, al_window *window) {
  const al_device *device = buffer->resource.device;
  if (device->facts.shares_memory) {
    device->driver->unmap(buffer);
  } else if (window->written) {
    device->driver->copy(buffer, window->offset, window->bytes, AL_WRITE, &(al_error){0});
    window->copied = "to the device";
  }
}

al_status al_window_open(al_buffer *buffer, al_window *window, al_error *error) {
  al_device *device = buffer->resource.device;
  al_status status = al_device_enter(device, error);
  if (status) return status;
  window->copied = NULL;
  if (!window->open && !(status = al_buffer_realise(buffer, error)) &&
      !(status = show(buffer, window, error))) {
    window->open = true;
    window->next = buffer->windows;
    buffer->windows = window;
  }
  al_device_leave(device);
  return status;
}

void al_window_close(al_buffer *buffer, al_window *window) {
  al_device *device = buffer->resource.device;
  al_error ignored;
  window->copied = NULL;
  if (!window->open) return;
  // Without the driver, as after a fork, the window must still leave the list.
  const bool entered = !al_device_enter(device, &ignored);
  al_window **link = &buffer->windows;
  while (*link != window) link = &(*link)->next;
  *link = window->next;
  window->open = false;
  if (!entered) return;
  hide(buffer, window);
  al_device_leave(device);
}
