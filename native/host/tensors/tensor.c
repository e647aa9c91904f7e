// The life of a tensor handle: how it gets memory and gives it up.
#include <inttypes.h>

#include "host/allocator.h"
#include "host/tensors/geometry.h"
#include "host/tensors/handle.h"
#include "host/tensors/memory_lock.h"
#include "runtime/error.h"

static al_status declare(const al_geometry *geometry, const char *name, const char *backend,
                         al_tensor **tensor, al_error *error) {
  const al_status status = al_geometry_check(geometry, error);
  if (status) return status;
  al_tensor *made = *tensor = al_record_allocate(sizeof *made);
  if (!made) return al_fail(error, AL_NO_MEMORY, "out of memory");
  made->identity = al_identity_new(name, backend);
  made->references = 1;
  made->geometry = *geometry;
  made->root = made;
  return AL_OK;
}

al_status al_tensor_create(const al_geometry *geometry, const char *name, const char *backend,
                           al_device *device, uint32_t import_flags, al_tensor **tensor,
                           al_error *error) {
  al_memory_lock();
  const al_status status = declare(geometry, name, backend, tensor, error);
  if (!status) {
    (*tensor)->device = device;
    (*tensor)->import_flags = import_flags;
  }
  al_memory_unlock();
  return status;
}

static al_status declare_view(al_tensor *parent, const al_geometry *geometry, int64_t byte_offset,
                              const char *name, al_tensor **tensor, al_error *error) {
  const int64_t room = parent->geometry.nbytes;
  if (byte_offset < 0 || byte_offset > room || geometry->nbytes > room - byte_offset) {
    return al_fail(error, AL_INVALID,
                   "%" PRId64 " bytes at offset %" PRId64 " do not fit in its parent's %" PRId64
                   ".",
                   geometry->nbytes, byte_offset, room);
  }
  const al_status status = declare(geometry, name, parent->identity.backend, tensor, error);
  if (status) return status;
  (*tensor)->root = parent->root;
  (*tensor)->base = parent->base + byte_offset;
  parent->root->references++;
  parent->root->sub_tensors++;
  return AL_OK;
}

al_status al_tensor_create_view(al_tensor *parent, const al_geometry *geometry, int64_t byte_offset,
                                const char *name, al_tensor **tensor, al_error *error) {
  al_memory_lock();
  const al_status status = declare_view(parent, geometry, byte_offset, name, tensor, error);
  al_memory_unlock();
  return status;
}

static void emit(al_memory_event_kind kind, const al_tensor *tensor, const char *detail) {
  const void *address = tensor->storage ? tensor->storage->data : NULL;
  al_memory_event_emit(kind, &tensor->identity, address, (size_t)tensor->geometry.nbytes, detail);
}

static bool is_vacant(const al_tensor *tensor) {
  return tensor->state == AL_TENSOR_DECLARED || tensor->state == AL_TENSOR_FREED;
}

void al_tensor_vacate(al_tensor *tensor, const char *detail) {
  emit(AL_MEMORY_FREE, tensor, detail);
  if (tensor->member.group) al_group_remove(tensor);
  al_storage_drop(tensor->storage);
  tensor->storage = NULL;
  tensor->state = AL_TENSOR_FREED;
}

void al_tensor_drop(al_tensor *tensor) {
  if (--tensor->references) return;
  if (tensor->root != tensor) {
    tensor->root->sub_tensors--;
    al_tensor_drop(tensor->root);
  } else if (!is_vacant(tensor)) {
    al_tensor_vacate(tensor, "no longer referred to");
  }
  al_record_release(tensor);
}

void al_tensor_destroy(al_tensor *tensor) {
  al_memory_lock();
  al_tensor_drop(tensor);
  al_memory_unlock();
}

al_tensor_state al_tensor_get_state(const al_tensor *tensor) {
  al_memory_lock();
  al_tensor_state state = tensor->root->state;
  if (state == AL_TENSOR_POOLED && al_group_storage(tensor->root)) state = AL_TENSOR_ACQUIRED;
  al_memory_unlock();
  return state;
}

bool al_tensor_is_read_only(const al_tensor *tensor) {
  al_memory_lock();
  const bool read_only = tensor->root->storage && tensor->root->storage->read_only;
  al_memory_unlock();
  return read_only;
}

static al_status check_root(const al_tensor *tensor, const char *action, al_error *error) {
  if (tensor->root == tensor) return AL_OK;
  return al_fail(error, AL_WRONG_STATE,
                 "cannot %s a sub-tensor: its memory is its parent's. Do that to the parent.",
                 action);
}

al_status al_tensor_check_vacant(const al_tensor *tensor, const char *action, al_error *error) {
  static const char *const reasons[] = {
      [AL_TENSOR_ALLOCATED] = "it has memory of its own already",
      [AL_TENSOR_IMPORTED] = "it has imported memory",
      [AL_TENSOR_MANAGED] = "a pool manages it already",
      [AL_TENSOR_POOLED] = "it has its place in a pool already",
  };
  const al_status status = check_root(tensor, action, error);
  if (status || is_vacant(tensor)) return status;
  return al_fail(error, AL_WRONG_STATE, "cannot %s it: %s. Call free() first to start again.",
                 action, reasons[tensor->state]);
}

static al_status check_idle(const al_tensor *tensor, const char *action, al_error *error) {
  const char *busy = al_tensor_busy(tensor);
  return busy ? al_fail(error, AL_WRONG_STATE, "cannot %s it while it %s", action, busy) : AL_OK;
}

static al_status check_no_sub_tensors(const al_tensor *tensor, al_error *error) {
  if (!tensor->sub_tensors) return AL_OK;
  return al_fail(error, AL_WRONG_STATE,
                 "its sub-tensors rely on its strides, so those cannot change. Set the padding or "
                 "row pitch before taking sub-tensors, or delete them.");
}

al_status al_tensor_set_geometry(al_tensor *tensor, const al_geometry *geometry, al_error *error) {
  al_status status = al_geometry_check(geometry, error);
  al_memory_lock();
  if (!status && !al_geometry_same_bytes(geometry, &tensor->geometry)) {
    status = al_tensor_check_vacant(tensor, "pad", error);
    if (!status) status = check_no_sub_tensors(tensor, error);
  }
  if (!status) tensor->geometry = *geometry;
  al_memory_unlock();
  return status;
}

static al_status allocate(al_tensor *tensor, al_error *error) {
  if (tensor->state == AL_TENSOR_MANAGED) {
    al_group_end_lifetime(tensor);
    emit(AL_MEMORY_ALLOCATE, tensor, "lifetime ends");
    return AL_OK;
  }
  al_status status = al_tensor_check_vacant(tensor, "allocate", error);
  if (status) return status;
  status = al_storage_allocate_on(tensor->device, (size_t)tensor->geometry.nbytes, &tensor->storage,
                                  error);
  if (status) return status;
  tensor->state = AL_TENSOR_ALLOCATED;
  emit(AL_MEMORY_ALLOCATE, tensor, "");
  return AL_OK;
}

al_status al_tensor_allocate(al_tensor *tensor, al_error *error) {
  al_memory_lock();
  const al_status status = allocate(tensor, error);
  al_memory_unlock();
  return status;
}

static al_status check_source(const al_tensor *tensor, const al_geometry *geometry,
                              const al_storage *storage, al_error *error) {
  if (!(tensor->import_flags & storage->kind->source)) {
    return al_fail(
        error, AL_INVALID,
        "'%s' is not among its import flags. Declare it with that flag%s, or allocate it "
        "and use copy_from().",
        storage->kind->name, tensor->device ? " on a device that has it" : "");
  }
  if (storage->bytes < (size_t)geometry->nbytes) {
    return al_fail(
        error, AL_INVALID,
        "it needs %" PRId64
        " bytes, but the buffer has %zu. Check the shape, padding, offset and row pitch.",
        geometry->nbytes, storage->bytes);
  }
  const size_t alignment = al_dtype_size(geometry->dtype);
  if ((uintptr_t)storage->data % alignment) {
    return al_fail(error, AL_INVALID,
                   "the memory at %p is not aligned to its %zu-byte elements. Use an aligned "
                   "offset, or allocate the tensor and use copy_from().",
                   (void *)storage->data, alignment);
  }
  return AL_OK;
}

static al_status check_import(const al_tensor *tensor, const al_geometry *geometry,
                              const al_storage *storage, al_error *error) {
  al_status status = tensor->state == AL_TENSOR_IMPORTED
                         ? check_idle(tensor, "import into", error)
                         : al_tensor_check_vacant(tensor, "import into", error);
  if (!status && !al_geometry_same_bytes(geometry, &tensor->geometry)) {
    status = check_no_sub_tensors(tensor, error);
  }
  return status ? status : check_source(tensor, geometry, storage, error);
}

// Takes the reference to `storage`, even on failure.
static al_status import(al_tensor *tensor, const al_geometry *geometry, al_storage *storage,
                        al_error *error) {
  al_memory_lock();
  const char *source = storage->kind->name;
  al_status status = check_import(tensor, geometry, storage, error);
  if (!status && tensor->device) {
    status = al_storage_move_to(tensor->device, (size_t)geometry->nbytes, &storage, error);
  }
  if (status) {
    al_storage_drop(storage);
  } else {
    if (tensor->storage) al_tensor_vacate(tensor, "replaced by another import");
    tensor->geometry = *geometry;
    tensor->storage = storage;
    tensor->state = AL_TENSOR_IMPORTED;
    emit(AL_MEMORY_IMPORT, tensor, source);
  }
  al_memory_unlock();
  return status;
}

al_status al_tensor_import_host(al_tensor *tensor, const al_geometry *geometry, void *memory,
                                size_t bytes, bool read_only, al_error *error) {
  al_storage *storage = NULL;
  al_status status = al_geometry_check(geometry, error);
  if (!status) status = al_storage_wrap(memory, bytes, read_only, &storage, error);
  return status ? status : import(tensor, geometry, storage, error);
}

al_status al_tensor_import_file(al_tensor *tensor, const al_geometry *geometry, int descriptor,
                                int64_t offset, al_error *error) {
  al_storage *storage = NULL;
  al_status status = al_geometry_check(geometry, error);
  if (status) return status;
  status = al_storage_map_file(descriptor, offset, (size_t)geometry->nbytes, &storage, error);
  return status ? status : import(tensor, geometry, storage, error);
}

al_status al_tensor_free(al_tensor *tensor, al_error *error) {
  al_memory_lock();
  al_status status = check_root(tensor, "free", error);
  if (!status && is_vacant(tensor)) {
    status = al_fail(error, AL_WRONG_STATE, "cannot free it: %s.",
                     tensor->state == AL_TENSOR_FREED ? "it was freed already"
                                                      : "it is only declared, and has no memory");
  }
  if (!status) status = check_idle(tensor, "free", error);
  if (!status) al_tensor_vacate(tensor, "");
  al_memory_unlock();
  return status;
}
