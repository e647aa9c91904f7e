// Finds devices, lets one thread at a time into each, and keeps forked children out.
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include "gpu/driver.h"
#include "host/allocator.h"
#include "runtime/error.h"

static struct {
  const al_driver *driver;
  al_device *devices[AL_MAX_DEVICES];
  int32_t count;
} apis[AL_API_COUNT] = {[AL_API_OPENCL] = {.driver = &al_opencl_driver},
                        [AL_API_GLES] = {.driver = &al_gles_driver}};

static pthread_mutex_t finding = PTHREAD_MUTEX_INITIALIZER;
static _Atomic pid_t owner;  // the process that first asked for a driver

// A driver's threads are not in the child, and a call would wait for them for ever.
static bool is_forked(void) { return owner && owner != getpid(); }

static al_status fail_forked(const al_driver *driver, al_error *error) {
  return al_fail(error, AL_UNSUPPORTED,
                 "%s cannot be used after a fork, since a driver was opened before it. Start "
                 "processes with multiprocessing's 'spawn' or 'forkserver' method.",
                 driver->title);
}

void *al_open_library(const char *variable, const char *const *names, const char *advice,
                      al_error *error) {
  const char *chosen = getenv(variable);
  void *library = NULL;
  if (chosen && *chosen) {
    if (!(library = dlopen(chosen, RTLD_NOW | RTLD_LOCAL))) {
      al_fail(error, AL_UNSUPPORTED, "%s names no library that loads: %s", variable, dlerror());
    }
    return library;
  }
  for (const char *const *name = names; *name && !library; name++) {
    library = dlopen(*name, RTLD_NOW | RTLD_LOCAL);
  }
  if (!library) al_fail(error, AL_UNSUPPORTED, "there is no %s. %s", names[0], advice);
  return library;
}

al_status al_devices_find(al_device_api api, al_device **devices, int32_t *count, al_error *error) {
  if ((unsigned)api >= AL_API_COUNT) return al_fail(error, AL_INVALID, "API %d is unknown", api);
  if (is_forked()) return fail_forked(apis[api].driver, error);
  owner = getpid();
  pthread_mutex_lock(&finding);
  al_status status = AL_OK;
  if (!apis[api].count) {
    status = apis[api].driver->find(apis[api].devices, &apis[api].count, error);
    for (int32_t i = 0; i < apis[api].count; i++) {
      apis[api].devices[i]->driver = apis[api].driver;
      pthread_mutex_init(&apis[api].devices[i]->lock, NULL);
    }
  }
  *count = apis[api].count;
  for (int32_t i = 0; i < *count; i++) devices[i] = apis[api].devices[i];
  pthread_mutex_unlock(&finding);
  return status;
}

const al_device_facts *al_device_describe(const al_device *device) { return &device->facts; }

static al_status enter_locked(al_device *device, al_error *error) {
  const al_status status = device->driver->enter ? device->driver->enter(device, error) : AL_OK;
  if (status) pthread_mutex_unlock(&device->lock);
  return status;
}

al_status al_device_enter(al_device *device, al_error *error) {
  if (is_forked()) return fail_forked(device->driver, error);
  pthread_mutex_lock(&device->lock);
  return enter_locked(device, error);
}

static bool enter_if_free(al_device *device) {
  al_error ignored;
  return !pthread_mutex_trylock(&device->lock) && !enter_locked(device, &ignored);
}

void al_device_leave(al_device *device) {
  do {
    for (al_resource *next = atomic_exchange(&device->abandoned, NULL); next;) {
      al_resource *resource = next;
      next = resource->next;
      resource->release(resource);
      al_record_release(resource);
    }
    device->driver->leave(device);
    pthread_mutex_unlock(&device->lock);
  } while (atomic_load(&device->abandoned) && enter_if_free(device));
}

void al_resource_abandon(al_resource *resource) {
  al_device *device = resource->device;
  if (!resource->handle || is_forked()) {
    al_record_release(resource);
    return;
  }
  resource->next = atomic_load(&device->abandoned);
  while (!atomic_compare_exchange_weak(&device->abandoned, &resource->next, resource)) {
  }
  if (enter_if_free(device)) al_device_leave(device);
}

al_status al_program_build(al_device *device, const char *source, const char *entry, char *log,
                           size_t log_bytes, al_program **program, al_error *error) {
  if (!log_bytes) return al_fail(error, AL_INVALID, "the log needs room");
  *log = 0;
  al_program *made = al_record_allocate(sizeof *made);
  if (!made) return al_fail(error, AL_NO_MEMORY, "out of memory");
  made->resource = (al_resource){.device = device, .release = device->driver->release_program};
  al_status status = al_device_enter(device, error);
  if (!status) {
    status = device->driver->build(made, source, entry, log, log_bytes, error);
    al_device_leave(device);
  }
  if (status) al_program_destroy(made);
  *program = status ? NULL : made;
  return status;
}

void al_program_destroy(al_program *program) { al_resource_abandon(&program->resource); }
