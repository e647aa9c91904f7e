// Pools and their groups: lifetimes, placements, and whose turn it is with the blobs.
#include <string.h>

#include "host/allocator.h"
#include "host/tensors/handle.h"
#include "host/tensors/memory_lock.h"
#include "runtime/error.h"

struct al_memory_pool {
  al_identity identity;
  al_device *device;  // NULL for the host
  size_t references;  // the caller's, and one for each group
  al_memory_group *groups;
  al_storage **blobs;
  size_t blob_count;
  al_memory_group *resident;  // whose data the blobs hold
  bool acquired;              // by the resident
  bool fitted;                // the blobs have the sizes that the groups need
};

struct al_memory_group {
  al_identity identity;
  al_memory_pool *pool;
  al_memory_group *next;
  al_tensor *first, *last;  // its tensors, which it does not keep alive
  int64_t clock;            // calls to manage so far
  bool changed;
  size_t *blob_bytes;  // what its placement needs of each blob
  size_t blob_count;
};

static bool is_acquired(const al_memory_group *group) {
  return group->pool->acquired && group->pool->resident == group;
}

static void drop_blob(al_memory_pool *pool, size_t index) {
  al_storage *blob = pool->blobs[index];
  if (blob) al_memory_event_emit(AL_MEMORY_FREE, &pool->identity, blob->data, blob->bytes, "blob");
  al_storage_drop(blob);
  pool->blobs[index] = NULL;
  pool->fitted = false;
}

// A blob that a view still refers to is left to that view, so the next group cannot change it.
static void evict_resident(al_memory_pool *pool) {
  for (size_t i = 0; i < pool->blob_count; i++) {
    if (pool->blobs[i] && pool->blobs[i]->references > 1) drop_blob(pool, i);
  }
  pool->resident = NULL;
}

static size_t bytes_needed(const al_memory_pool *pool, size_t index) {
  size_t most = 0;
  for (const al_memory_group *group = pool->groups; group; group = group->next) {
    if (index < group->blob_count && group->blob_bytes[index] > most) {
      most = group->blob_bytes[index];
    }
  }
  return most;
}

static al_status fit_blob(al_memory_pool *pool, size_t index, al_error *error) {
  const size_t bytes = bytes_needed(pool, index);
  const al_storage *old = pool->blobs[index];
  if (bytes == (old ? old->bytes : 0)) return AL_OK;
  if (!pool->resident || !bytes) drop_blob(pool, index);
  if (!bytes) return AL_OK;
  al_storage *blob;
  const al_status status = al_storage_allocate_on(pool->device, bytes, &blob, error);
  if (status) return status;
  if ((old = pool->blobs[index])) {
    memcpy(blob->data, old->data, old->bytes < bytes ? old->bytes : bytes);
    drop_blob(pool, index);
  }
  pool->blobs[index] = blob;
  al_memory_event_emit(AL_MEMORY_ALLOCATE, &pool->identity, blob->data, bytes, "blob");
  return AL_OK;
}

// Gives each blob the size of the group that needs most of it, and keeps the resident's data.
static al_status fit_blobs(al_memory_pool *pool, al_error *error) {
  for (size_t i = 0; i < pool->blob_count; i++) {
    const al_status status = fit_blob(pool, i, error);
    if (status) return status;
  }
  pool->fitted = true;
  return AL_OK;
}

static bool reserve_blobs(al_memory_pool *pool, size_t count) {
  if (count <= pool->blob_count) return true;
  al_storage **blobs = al_record_allocate(count * sizeof *blobs);
  if (!blobs) return false;
  for (size_t i = 0; i < pool->blob_count; i++) blobs[i] = pool->blobs[i];
  al_record_release(pool->blobs);
  pool->blobs = blobs;
  pool->blob_count = count;
  return true;
}

static size_t bytes_held(const al_memory_pool *pool) {
  size_t bytes = 0;
  for (size_t i = 0; i < pool->blob_count; i++) bytes += pool->blobs[i] ? pool->blobs[i]->bytes : 0;
  return bytes;
}

al_status al_memory_pool_create(const char *backend, al_device *device, al_memory_pool **pool,
                                al_error *error) {
  *pool = al_record_allocate(sizeof **pool);
  if (!*pool) return al_fail(error, AL_NO_MEMORY, "out of memory");
  al_memory_lock();
  **pool = (al_memory_pool){
      .identity = al_identity_new("pool", backend), .device = device, .references = 1};
  al_memory_unlock();
  return AL_OK;
}

static void drop_pool(al_memory_pool *pool) {
  if (--pool->references) return;
  for (size_t i = 0; i < pool->blob_count; i++) drop_blob(pool, i);
  al_record_release(pool->blobs);
  al_record_release(pool);
}

void al_memory_pool_destroy(al_memory_pool *pool) {
  al_memory_lock();
  drop_pool(pool);
  al_memory_unlock();
}

size_t al_memory_pool_bytes(const al_memory_pool *pool) {
  al_memory_lock();
  const size_t bytes = bytes_held(pool);
  al_memory_unlock();
  return bytes;
}

al_status al_group_create(al_memory_pool *pool, const char *name, al_memory_group **group,
                          al_error *error) {
  *group = al_record_allocate(sizeof **group);
  if (!*group) return al_fail(error, AL_NO_MEMORY, "out of memory");
  al_memory_lock();
  **group = (al_memory_group){.identity = al_identity_new(name, pool->identity.backend),
                              .pool = pool,
                              .next = pool->groups};
  pool->groups = *group;
  pool->references++;
  al_memory_unlock();
  return AL_OK;
}

static void set_acquired(al_memory_group *group, bool acquired) {
  al_memory_pool *pool = group->pool;
  pool->acquired = acquired;
  const void *address = pool->blob_count && pool->blobs[0] ? pool->blobs[0]->data : NULL;
  al_memory_event_emit(acquired ? AL_MEMORY_ACQUIRE : AL_MEMORY_RELEASE, &group->identity, address,
                       bytes_held(pool), "");
}

void al_group_destroy(al_memory_group *group) {
  al_memory_pool *pool = group->pool;
  al_memory_lock();
  if (is_acquired(group)) set_acquired(group, false);
  while (group->first) al_tensor_vacate(group->first, "its group was dropped");
  al_memory_group **link = &pool->groups;
  while (*link != group) link = &(*link)->next;
  *link = group->next;
  if (pool->resident == group) evict_resident(pool);
  // Spare bytes go back now if they hold nobody's data, and otherwise at the next acquire.
  for (size_t i = 0; i < pool->blob_count && !pool->resident; i++) {
    if (pool->blobs[i] && pool->blobs[i]->bytes > bytes_needed(pool, i)) drop_blob(pool, i);
  }
  pool->fitted = false;
  drop_pool(pool);
  al_memory_unlock();
  al_record_release(group->blob_bytes);
  al_record_release(group);
}

al_status al_tensor_manage(al_tensor *tensor, al_memory_group *group, al_error *error) {
  al_memory_lock();
  al_status status = al_tensor_check_vacant(tensor, "manage", error);
  if (!status && tensor->device != group->pool->device) {
    status = al_fail(error, AL_INVALID,
                     "its memory is on %s, but the pool's is on %s. Use a Pool(backend=...) of the "
                     "tensor's own device.",
                     tensor->identity.backend, group->identity.backend);
  }
  if (!status && is_acquired(group)) {
    status = al_fail(error, AL_WRONG_STATE,
                     "cannot manage it while the pool or group is acquired. Release that first.");
  }
  if (!status) {
    tensor->member = (al_membership){
        .group = group, .previous = group->last, .start = group->clock++, .blob = -1};
    *(group->last ? &group->last->member.next : &group->first) = tensor;
    group->last = tensor;
    group->changed = true;
    tensor->state = AL_TENSOR_MANAGED;
    al_memory_event_emit(AL_MEMORY_MANAGE, &tensor->identity, NULL, (size_t)tensor->geometry.nbytes,
                         "lifetime starts");
  }
  al_memory_unlock();
  return status;
}

void al_group_end_lifetime(al_tensor *tensor) {
  tensor->member.end = tensor->member.group->clock;
  tensor->state = AL_TENSOR_POOLED;
}

void al_group_remove(al_tensor *tensor) {
  const al_membership member = tensor->member;
  *(member.previous ? &member.previous->member.next : &member.group->first) = member.next;
  *(member.next ? &member.next->member.previous : &member.group->last) = member.previous;
  member.group->changed = true;
  tensor->member = (al_membership){0};
}

al_storage *al_group_storage(const al_tensor *tensor) {
  const al_memory_group *group = tensor->member.group;
  return is_acquired(group) ? group->pool->blobs[tensor->member.blob] : NULL;
}

bool al_group_needs_placing(const al_memory_group *group) {
  al_memory_lock();
  const bool needed = group->changed && !is_acquired(group);
  al_memory_unlock();
  return needed;
}

static al_status check_lifetimes_ended(const al_memory_group *group, al_error *error) {
  for (const al_tensor *tensor = group->first; tensor; tensor = tensor->member.next) {
    if (tensor->state != AL_TENSOR_MANAGED) continue;
    return al_fail(error, AL_WRONG_STATE,
                   "the lifetime of '%s' has not ended. Call its allocate() after its last use.",
                   tensor->identity.name);
  }
  return AL_OK;
}

al_status al_group_members(const al_memory_group *group, al_group_member *members, size_t capacity,
                           size_t *count, al_error *error) {
  al_memory_lock();
  const al_status status = check_lifetimes_ended(group, error);
  *count = 0;
  for (const al_tensor *tensor = group->first; tensor; tensor = tensor->member.next, ++*count) {
    if (*count >= capacity) continue;
    members[*count] = (al_group_member){.bytes = tensor->geometry.nbytes,
                                        .start = tensor->member.start,
                                        .end = tensor->member.end,
                                        .blob = tensor->member.blob,
                                        .offset = tensor->member.offset};
    memcpy(members[*count].name, tensor->identity.name, AL_NAME_BYTES);
  }
  al_memory_unlock();
  return status;
}

// Other threads may have changed the group since `members` was read: tensors that left are
// skipped, and those that joined stay unplaced.
static void assign_places(al_memory_group *group, const al_group_member *members, size_t count) {
  group->changed = false;
  size_t next = 0;
  for (al_tensor *tensor = group->first; tensor; tensor = tensor->member.next) {
    while (next < count && members[next].start != tensor->member.start) next++;
    if (next == count) {
      tensor->member.blob = -1;
      group->changed = true;
      continue;
    }
    tensor->member.blob = members[next].blob;
    tensor->member.offset = members[next].offset;
    size_t *needed = &group->blob_bytes[tensor->member.blob];
    const size_t end = (size_t)tensor->member.offset + (size_t)tensor->geometry.nbytes;
    if (end > *needed) *needed = end;
  }
}

static al_status place(al_memory_group *group, const al_group_member *members, size_t count,
                       al_error *error) {
  size_t blob_count = 1;
  for (size_t i = 0; i < count; i++) {
    if (members[i].blob < 0 || members[i].offset < 0 || members[i].offset % AL_ALIGNMENT) {
      return al_fail(error, AL_INVALID, "member %zu has no aligned place in a blob.", i);
    }
    if ((size_t)members[i].blob >= blob_count) blob_count = (size_t)members[i].blob + 1;
  }
  size_t *blob_bytes = al_record_allocate(blob_count * sizeof *blob_bytes);
  if (!blob_bytes || !reserve_blobs(group->pool, blob_count)) {
    al_record_release(blob_bytes);
    return al_fail(error, AL_NO_MEMORY, "out of memory");
  }
  al_record_release(group->blob_bytes);
  group->blob_bytes = blob_bytes;
  group->blob_count = blob_count;
  assign_places(group, members, count);
  if (group->pool->resident == group) evict_resident(group->pool);
  group->pool->fitted = false;
  return AL_OK;
}

al_status al_group_place(al_memory_group *group, const al_group_member *members, size_t count,
                         al_error *error) {
  al_memory_lock();
  const bool placed_meanwhile = !group->changed || is_acquired(group);
  const al_status status = placed_meanwhile ? AL_OK : place(group, members, count, error);
  al_memory_unlock();
  return status;
}

static al_status acquire(al_memory_group *group, al_error *error) {
  al_memory_pool *pool = group->pool;
  if (is_acquired(group)) {
    return al_fail(error, AL_WRONG_STATE, "it is acquired already. Release it first.");
  }
  if (pool->acquired) {
    return al_fail(error, AL_WRONG_STATE,
                   "'%s' has the pool's bytes now, and groups that share a pool take turns. "
                   "Release it first, or use two pools.",
                   pool->resident->identity.name);
  }
  for (const al_tensor *tensor = group->first; tensor; tensor = tensor->member.next) {
    if (tensor->member.blob >= 0) continue;
    return al_fail(error, AL_WRONG_STATE, "'%s' joined it while it was being acquired. Try again.",
                   tensor->identity.name);
  }
  if (pool->resident != group) evict_resident(pool);
  // A device's blobs cannot be copied under the lock. They suit their resident, so they wait.
  const bool keep = pool->fitted || (pool->device && pool->resident);
  const al_status status = keep ? AL_OK : fit_blobs(pool, error);
  if (status) return status;
  pool->resident = group;
  set_acquired(group, true);
  return AL_OK;
}

al_status al_group_acquire(al_memory_group *group, al_error *error) {
  al_memory_lock();
  const al_status status = acquire(group, error);
  al_memory_unlock();
  return status;
}

static al_status release(al_memory_group *group, al_error *error) {
  if (!is_acquired(group)) {
    return al_fail(error, AL_WRONG_STATE, "cannot release it: it is not acquired.");
  }
  for (const al_tensor *tensor = group->first; tensor; tensor = tensor->member.next) {
    const char *busy = al_tensor_busy(tensor);
    if (!busy) continue;
    return al_fail(error, AL_WRONG_STATE, "cannot release it while '%s' %s", tensor->identity.name,
                   busy);
  }
  set_acquired(group, false);
  return AL_OK;
}

al_status al_group_release(al_memory_group *group, al_error *error) {
  al_memory_lock();
  const al_status status = release(group, error);
  al_memory_unlock();
  return status;
}
