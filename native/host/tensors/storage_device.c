// Storage on a device: a buffer, and the host storage in which the host sees it.
#include "gpu/driver.h"
#include "host/allocator.h"
#include "host/tensors/storage.h"
#include "runtime/error.h"

typedef struct {
  al_storage storage;
  al_storage *host;
} device_storage;

static al_status begin(al_storage *storage, uint32_t mode, al_error *error) {
  al_storage *host = ((device_storage *)storage)->host;
  return host->kind->begin ? host->kind->begin(host, mode, error) : AL_OK;
}

static void destroy(al_storage *storage) {
  al_buffer_destroy(storage->on_device);
  al_storage_drop(((device_storage *)storage)->host);
}

static const al_storage_kind kind = {
    .name = "device", .transient = true, .begin = begin, .destroy = destroy};

al_status al_storage_move_to(al_device *device, size_t bytes, al_storage **storage,
                             al_error *error) {
  al_storage *host = *storage;
  device_storage *made = al_record_allocate(sizeof *made);
  if (!made) return al_fail(error, AL_NO_MEMORY, "out of memory");
  made->host = host;
  made->storage = (al_storage){.kind = &kind,
                               .references = 1,
                               .data = host->data,
                               .bytes = bytes,
                               .read_only = host->read_only};
  const al_status status = al_buffer_declare(device, host->data, bytes, host->read_only,
                                             &made->storage.on_device, error);
  if (status) al_record_release(made);
  *storage = status ? host : &made->storage;
  return status;
}

al_status al_storage_allocate_on(al_device *device, size_t bytes, al_storage **storage,
                                 al_error *error) {
  if (!device) return al_storage_allocate(bytes, storage, error);
  al_storage *made = NULL;
  al_status status = al_buffer_check_size(device, bytes, error);
  if (!status) status = al_storage_allocate(bytes, &made, error);
  if (!status) status = al_storage_move_to(device, bytes, &made, error);
  if (status) al_storage_drop(made);
  *storage = status ? NULL : made;
  return status;
}
