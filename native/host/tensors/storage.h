// Counted references to bytes. A handle or a pool holds one and so does every access, which is why
// a view cannot dangle. Each kind of memory, a device's too, is one table of functions.
#pragma once

#include "armlab/tensor.h"

typedef struct al_storage al_storage;

typedef struct {
  const char *name;
  al_memory_source source;
  bool transient;  // the host may use the bytes only between `begin` and `end`
  // Each may be NULL. `begin` and `end` bracket every access, and are called without the lock.
  al_status (*begin)(al_storage *storage, uint32_t mode, al_error *error);
  void (*end)(al_storage *storage, uint32_t mode);
  void (*destroy)(al_storage *storage);
} al_storage_kind;

struct al_storage {
  const al_storage_kind *kind;
  size_t references;  // under the memory lock
  uint8_t *data;
  size_t bytes;
  bool read_only;
  al_buffer *on_device;  // if there is one, `data` shows it through windows only
  size_t maps;           // open now; under the memory lock
};

// Each returns one reference.
al_status al_storage_allocate(size_t bytes, al_storage **storage, al_error *error);
al_status al_storage_wrap(void *memory, size_t bytes, bool read_only, al_storage **storage,
                          al_error *error);
al_status al_storage_map_file(int descriptor, int64_t offset, size_t bytes, al_storage **storage,
                              al_error *error);

// `device` is NULL for the host.
al_status al_storage_allocate_on(al_device *device, size_t bytes, al_storage **storage,
                                 al_error *error);

// Swaps host storage for a device's buffer over its first `bytes`, which takes the reference.
al_status al_storage_move_to(al_device *device, size_t bytes, al_storage **storage,
                             al_error *error);

// Takes NULL too. Needs the memory lock.
void al_storage_drop(al_storage *storage);
