// Memory pools. A group is a set of tensors with lifetimes, placed in the pool's blobs so that
// tensors alive together do not meet. The groups of a pool take turns with the same blobs.
#pragma once

#include "armlab/tensor.h"

typedef struct al_memory_pool al_memory_pool;
typedef struct al_memory_group al_memory_group;

typedef struct {
  char name[AL_NAME_BYTES];
  int64_t bytes;
  int64_t start, end;  // alive over [start, end), counted in calls to manage; no two start together
  int32_t blob;
  int64_t offset;
} al_group_member;

// `device` is NULL for the host.
al_status al_memory_pool_create(const char *backend, al_device *device, al_memory_pool **pool,
                                al_error *error);

// Its groups keep what they need.
void al_memory_pool_destroy(al_memory_pool *pool);

// The bytes that it holds now. It takes them when a group is acquired.
size_t al_memory_pool_bytes(const al_memory_pool *pool);

al_status al_group_create(al_memory_pool *pool, const char *name, al_memory_group **group,
                          al_error *error);

// Leaves the pool, and frees the group's tensors.
void al_group_destroy(al_memory_group *group);

// Starts a tensor's lifetime. al_tensor_allocate ends it.
al_status al_tensor_manage(al_tensor *tensor, al_memory_group *group, al_error *error);

// Whether tensors have joined or left since the group was placed.
bool al_group_needs_placing(const al_memory_group *group);

// Writes at most `capacity` members, in the order of their starts, and how many there are.
// Fails while a lifetime is open.
al_status al_group_members(const al_memory_group *group, al_group_member *members, size_t capacity,
                           size_t *count, al_error *error);

// Takes those members back with a blob and an offset each. The planner answers for overlaps; the
// blobs are sized here, so no placement can reach outside them.
al_status al_group_place(al_memory_group *group, const al_group_member *members, size_t count,
                         al_error *error);

// Binds and unbinds the group's tensors. A warm pool allocates nothing.
al_status al_group_acquire(al_memory_group *group, al_error *error);
al_status al_group_release(al_memory_group *group, al_error *error);
