// Storage in host memory: the allocator's, or a caller's.
#include "host/tensors/storage.h"

#include "host/allocator.h"
#include "runtime/error.h"

static void release_bytes(al_storage *storage) { al_release(storage->data); }

static const al_storage_kind owned = {
    .name = "owned", .source = AL_SOURCE_HOST, .destroy = release_bytes};
static const al_storage_kind host = {.name = "host", .source = AL_SOURCE_HOST};

al_status al_storage_wrap(void *memory, size_t bytes, bool read_only, al_storage **storage,
                          al_error *error) {
  *storage = al_record_allocate(sizeof **storage);
  if (!*storage) return al_fail(error, AL_NO_MEMORY, "out of memory");
  **storage = (al_storage){
      .kind = &host, .references = 1, .data = memory, .bytes = bytes, .read_only = read_only};
  return AL_OK;
}

al_status al_storage_allocate(size_t bytes, al_storage **storage, al_error *error) {
  void *memory = al_allocate(bytes);
  if (!memory || al_storage_wrap(memory, bytes, false, storage, error)) {
    al_release(memory);
    return al_fail(
        error, AL_NO_MEMORY,
        "the system has no room for %zu bytes. Free other tensors, or use a smaller one.", bytes);
  }
  (*storage)->kind = &owned;
  return AL_OK;
}

void al_storage_drop(al_storage *storage) {
  if (!storage || --storage->references) return;
  if (storage->kind->destroy) storage->kind->destroy(storage);
  al_record_release(storage);
}
