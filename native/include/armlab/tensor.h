// Tensor handles. A handle is declared, gets memory by allocating, importing or joining a memory
// group, lends it out through accesses, and is freed. Every call may come from any thread, and one
// that fails leaves the handle as it was.
#pragma once

#include "armlab/device.h"
#include "armlab/primitives.h"

enum { AL_NAME_BYTES = 128, AL_LABEL_BYTES = 32 };

// Where each element lies: `offset + sum(index * strides)` bytes into a buffer of `nbytes` bytes.
typedef struct {
  al_dtype dtype;
  int32_t rank;
  int32_t shape[AL_MAX_RANK];
  int64_t strides[AL_MAX_RANK];
  int64_t offset, nbytes;
  int32_t padding[AL_MAX_RANK][2];  // elements before and after each axis
  int32_t valid[AL_MAX_RANK][2];    // start and stop on each axis
} al_geometry;

typedef enum {
  AL_TENSOR_DECLARED,
  AL_TENSOR_ALLOCATED,
  AL_TENSOR_IMPORTED,
  AL_TENSOR_MANAGED,   // its lifetime in a group has started
  AL_TENSOR_POOLED,    // its lifetime has ended; the group is not acquired
  AL_TENSOR_ACQUIRED,  // pooled, and the group is acquired
  AL_TENSOR_FREED,
} al_tensor_state;

// The memory that a handle may import, as bits of its import flags.
typedef enum { AL_SOURCE_HOST = 1, AL_SOURCE_FILE = 2, AL_SOURCE_DMA_BUF = 4 } al_memory_source;

typedef struct al_tensor al_tensor;

// `device` is NULL for the host.
al_status al_tensor_create(const al_geometry *geometry, const char *name, const char *backend,
                           al_device *device, uint32_t import_flags, al_tensor **tensor,
                           al_error *error);

// A sub-tensor, whose buffer starts `byte_offset` bytes into its parent's.
al_status al_tensor_create_view(al_tensor *parent, const al_geometry *geometry, int64_t byte_offset,
                                const char *name, al_tensor **tensor, al_error *error);

// Sub-tensors and open accesses keep what they need.
void al_tensor_destroy(al_tensor *tensor);

// A sub-tensor is in its parent's state.
al_tensor_state al_tensor_get_state(const al_tensor *tensor);
bool al_tensor_is_read_only(const al_tensor *tensor);

// The valid region may change at any time; padding and strides only while nothing depends on them.
al_status al_tensor_set_geometry(al_tensor *tensor, const al_geometry *geometry, al_error *error);

// Gives zeroed memory, or ends the lifetime of a managed tensor.
al_status al_tensor_allocate(al_tensor *tensor, al_error *error);

// Both replace an earlier import, and give the tensor `geometry`, which may have other strides.
// The caller keeps host memory alive. A file is mapped, and its descriptor may then be closed.
al_status al_tensor_import_host(al_tensor *tensor, const al_geometry *geometry, void *memory,
                                size_t bytes, bool read_only, al_error *error);
al_status al_tensor_import_file(al_tensor *tensor, const al_geometry *geometry, int descriptor,
                                int64_t offset, al_error *error);

al_status al_tensor_free(al_tensor *tensor, al_error *error);

typedef enum { AL_READ = 1, AL_WRITE = 2 } al_access_mode;

// While a map or a run is open, the tensor cannot be freed, imported into or released. A run is
// refused a device's buffer while any of it is mapped.
typedef enum {
  AL_FOR_MAP,
  AL_FOR_RUN,
  AL_FOR_COPY,
  AL_FOR_LOOKING,  // leaves no event
} al_access_purpose;

// A loan of a tensor's bytes. They stay valid until it is destroyed, even after it has ended.
typedef struct {
  uint8_t *buffer;  // the whole allocation, which may hold other tensors too
  size_t buffer_bytes;
  int64_t first;  // bytes from `buffer` to the first element
  bool read_only;
  bool transient;        // the contents hold only until the access ends: pooled or device memory
  al_buffer *on_device;  // the device's buffer that `buffer` shows, or NULL
} al_access;

// Never waits for a run. `mode` is AL_READ, AL_WRITE or both.
al_status al_access_begin(al_tensor *tensor, al_access_purpose purpose, uint32_t mode,
                          al_access **access, al_error *error);

// The tensor's geometry when the access began.
const al_geometry *al_access_geometry(const al_access *access);

// Whether the runs that other threads began before this access, and that conflict with it, are
// over. Waits for them up to a timeout, so that the caller can notice an interrupt.
bool al_access_wait(al_access *access, int32_t timeout_ms);

// Lets the host use a device's bytes, once the wait is over. An access that need not wait, other
// than a run, begins like this.
al_status al_access_attach(al_access *access, al_error *error);

// Copies the elements from (AL_WRITE) or to (AL_READ) an array of the same shape and type.
// The two may overlap.
al_status al_access_copy(al_access *access, al_access_mode direction, void *first,
                         const int64_t *strides, al_error *error);

// Fills everything outside the valid region, padding included. `element` is the constant.
al_status al_access_fill_border(al_access *access, al_border_mode mode, const void *element,
                                al_error *error);

void al_access_end(al_access *access);

// Ends it first, if it is still open.
void al_access_destroy(al_access *access);
