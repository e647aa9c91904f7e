// The inside of tensor handles, shared by tensor.c, access.c and memory_pool.c.
// All of it is under the memory lock.
#pragma once

#include "armlab/memory_pool.h"
#include "host/tensors/memory_events.h"
#include "host/tensors/storage.h"

typedef struct al_loan al_loan;

// A tensor's place in its memory group.
typedef struct {
  al_memory_group *group;
  al_tensor *previous, *next;
  int64_t start, end;
  int32_t blob;  // -1 until it is placed
  int64_t offset;
} al_membership;

struct al_tensor {
  al_identity identity;
  size_t references;  // the caller's, and one for each sub-tensor and open access
  al_geometry geometry;
  al_tensor *root;  // whose memory it uses: itself, unless it is a sub-tensor
  int64_t base;     // bytes from the root's buffer to its own

  // Only a root uses these.
  al_tensor_state state;  // never AL_TENSOR_ACQUIRED: that follows from its group
  al_device *device;      // NULL for the host
  uint32_t import_flags;
  size_t sub_tensors;
  al_storage *storage;  // allocated or imported
  al_membership member;
  al_loan *loans;  // the open accesses, its sub-tensors' too
};

void al_tensor_drop(al_tensor *tensor);

// Fails, with advice, unless the tensor is free to get memory. `action` is the caller's verb.
al_status al_tensor_check_vacant(const al_tensor *tensor, const char *action, al_error *error);

// Frees a root that has memory or a group, whatever is open on it.
void al_tensor_vacate(al_tensor *tensor, const char *detail);

// If a map or run is open on a root, the rest of a sentence that says so; else NULL.
const char *al_tensor_busy(const al_tensor *tensor);

void al_group_end_lifetime(al_tensor *tensor);
void al_group_remove(al_tensor *tensor);

// The blob that holds a pooled tensor, or NULL if its group is not acquired.
al_storage *al_group_storage(const al_tensor *tensor);
