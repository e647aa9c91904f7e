// Accesses: every map, copy and run borrows a tensor's bytes through one.
#include <pthread.h>

#include "gpu/driver.h"
#include "host/allocator.h"
#include "host/tensors/geometry.h"
#include "host/tensors/handle.h"
#include "host/tensors/memory_lock.h"
#include "runtime/error.h"

struct al_loan {
  al_access access;  // first, so that the caller's pointer is the loan's
  al_access_purpose purpose;
  uint32_t mode;
  uint64_t id;
  pthread_t thread;
  al_geometry geometry;  // as it was at the start: a copy goes on without the lock
  al_storage *storage;
  al_window window;   // the root's bytes, if the storage is a device's
  al_tensor *tensor;  // NULL once it has ended
  al_loan *next;      // open on the same root
};

const char *al_tensor_busy(const al_tensor *tensor) {
  for (const al_loan *loan = tensor->loans; loan; loan = loan->next) {
    if (loan->purpose == AL_FOR_MAP) return "is mapped. Unmap it and its sub-tensors first.";
    if (loan->purpose == AL_FOR_RUN && !al_memory_predates_fork(loan->id)) {
      return "is being used by a run. Let the run finish first.";
    }
  }
  return NULL;
}

static al_status fail_without_memory(const al_tensor *tensor, al_error *error) {
  static const char *const reasons[] = {
      [AL_TENSOR_DECLARED] = "has no memory yet. Call allocate(), import_memory() or manage().",
      [AL_TENSOR_MANAGED] =
          "has no memory yet. Call allocate() to end its lifetime, then acquire its pool or group.",
      [AL_TENSOR_POOLED] =
          "has memory only while its pool or group is acquired. Use `with pool.acquire():`.",
      [AL_TENSOR_FREED] =
          "was freed, or its group was dropped. Call allocate(), import_memory() or manage().",
  };
  return al_fail(error, AL_WRONG_STATE, "%s %s", tensor->root == tensor ? "it" : "its parent",
                 reasons[tensor->root->state]);
}

static bool is_mapped(const al_tensor *root) {
  const al_loan *loan = root->loans;
  while (loan && loan->purpose != AL_FOR_MAP) loan = loan->next;
  return loan;
}

static al_status open_loan(al_loan *loan, al_tensor *tensor, al_error *error) {
  al_tensor *root = tensor->root;
  const bool pooled = root->state == AL_TENSOR_POOLED;
  al_storage *storage = pooled ? al_group_storage(root) : root->storage;
  if (!storage) return fail_without_memory(tensor, error);
  if ((loan->mode & AL_WRITE) && storage->read_only) {
    return al_fail(error, AL_WRONG_STATE,
                   "its memory is read-only. Map it with mode='read', or work on a copy.");
  }
  if (loan->purpose == AL_FOR_RUN && storage->on_device && storage->maps) {
    return al_fail(error, AL_WRONG_STATE,
                   "cannot run on it while %s still mapped, since the device cannot use memory "
                   "that the host holds. Call unmap() first.",
                   is_mapped(root) ? "it is" : "another tensor in its pool's buffer is");
  }
  storage->maps += loan->purpose == AL_FOR_MAP;
  loan->window = (al_window){.offset = (size_t)root->member.offset,
                             .bytes = (size_t)root->geometry.nbytes,
                             .written = loan->mode & AL_WRITE};
  loan->access = (al_access){
      .buffer = storage->data,
      .buffer_bytes = storage->bytes,
      .first = root->member.offset + tensor->base + tensor->geometry.offset,
      .read_only = storage->read_only,
      .transient = pooled || storage->kind->transient,
      .on_device = storage->on_device,
  };
  loan->id = al_memory_next_id();
  loan->thread = pthread_self();
  loan->geometry = tensor->geometry;
  loan->storage = storage;
  loan->tensor = tensor;
  loan->next = root->loans;
  root->loans = loan;
  storage->references++;
  tensor->references++;
  return AL_OK;
}

static void close_loan(al_loan *loan, al_tensor *tensor) {
  al_loan **link = &tensor->root->loans;
  while (*link != loan) link = &(*link)->next;
  *link = loan->next;
  loan->storage->maps -= loan->purpose == AL_FOR_MAP;
  if (loan->purpose == AL_FOR_RUN) al_memory_notify();
  al_tensor_drop(tensor);
}

static uint8_t *first_element(const al_loan *loan) {
  return loan->access.buffer + loan->access.first;
}

static void emit(al_memory_event_kind kind, const al_loan *loan, const al_tensor *tensor,
                 const char *detail) {
  al_memory_event_emit(kind, &tensor->identity, first_element(loan),
                       al_geometry_element_bytes(&loan->geometry), detail);
}

static void emit_if_open(al_memory_event_kind kind, const al_loan *loan, const char *detail) {
  al_memory_lock();
  if (loan->tensor) emit(kind, loan, loan->tensor, detail);
  al_memory_unlock();
}

// A device that keeps a mirror copies the window's bytes at a map or an unmap.
static void report_mirror_copy(const al_loan *loan, const al_tensor *tensor) {
  if (!tensor || !loan->window.copied || loan->purpose == AL_FOR_LOOKING) return;
  al_memory_event_emit(AL_MEMORY_COPY, &tensor->identity, loan->access.buffer + loan->window.offset,
                       loan->window.bytes, loan->window.copied);
}

al_status al_access_attach(al_access *access, al_error *error) {
  al_loan *loan = (al_loan *)access;
  if (!access->on_device || loan->purpose == AL_FOR_RUN || !loan->tensor) return AL_OK;
  if (loan->window.open) return AL_OK;
  const al_status status = al_window_open(access->on_device, &loan->window, error);
  al_memory_lock();
  report_mirror_copy(loan, loan->tensor);
  al_memory_unlock();
  return status;
}

static const char *mode_name(uint32_t mode) {
  return mode == AL_READ ? "read" : mode == AL_WRITE ? "write" : "readwrite";
}

al_status al_access_begin(al_tensor *tensor, al_access_purpose purpose, uint32_t mode,
                          al_access **access, al_error *error) {
  al_loan *loan = al_record_allocate(sizeof *loan);
  if (!loan) return al_fail(error, AL_NO_MEMORY, "out of memory");
  loan->purpose = purpose;
  loan->mode = mode;
  al_memory_lock();
  al_status status = open_loan(loan, tensor, error);
  al_memory_unlock();
  if (!status && loan->storage->kind->begin) {
    status = loan->storage->kind->begin(loan->storage, mode, error);
  }
  if (!status && loan->storage->on_device && al_access_wait(&loan->access, 0)) {
    status = al_access_attach(&loan->access, error);
  }
  if (status) {
    al_memory_lock();
    if (loan->tensor) close_loan(loan, tensor);
    al_storage_drop(loan->storage);
    al_memory_unlock();
    al_record_release(loan);
    return status;
  }
  if (purpose == AL_FOR_MAP) emit_if_open(AL_MEMORY_MAP, loan, mode_name(mode));
  *access = &loan->access;
  return AL_OK;
}

const al_geometry *al_access_geometry(const al_access *access) {
  return &((const al_loan *)access)->geometry;
}

// Later runs are not waited for, or a thread that runs in a loop would starve the caller. Nor are
// the caller's own: that is an operator mapping a tensor in the middle of its run.
static bool must_wait(const al_loan *loan) {
  if (!loan->tensor) return false;
  for (const al_loan *older = loan->next; older; older = older->next) {
    if (older->purpose == AL_FOR_RUN && ((older->mode | loan->mode) & AL_WRITE) &&
        !pthread_equal(older->thread, pthread_self()) && !al_memory_predates_fork(older->id)) {
      return true;
    }
  }
  return false;
}

bool al_access_wait(al_access *access, int32_t timeout_ms) {
  const uint64_t deadline = al_now_ns() + (uint64_t)timeout_ms * 1000000;
  al_memory_lock();
  bool waiting;
  do {
    waiting = must_wait((al_loan *)access);
  } while (waiting && al_memory_wait(deadline));
  al_memory_unlock();
  return !waiting;
}

static al_status check_mode(const al_loan *loan, uint32_t needed, al_error *error) {
  if (loan->mode & needed) return AL_OK;
  return al_fail(error, AL_WRONG_STATE, "this access cannot %s.", mode_name(needed));
}

al_status al_access_copy(al_access *access, al_access_mode direction, void *first,
                         const int64_t *strides, al_error *error) {
  const al_loan *loan = (al_loan *)access;
  const al_geometry *own = &loan->geometry;
  al_status status = check_mode(loan, direction, error);
  if (status) return status;
  if (direction == AL_WRITE) {
    status = al_geometry_copy(own, first_element(loan), own->strides, first, strides, error);
  } else {
    status = al_geometry_copy(own, first, strides, first_element(loan), own->strides, error);
  }
  if (!status) emit_if_open(AL_MEMORY_COPY, loan, direction == AL_WRITE ? "in" : "out");
  return status;
}

al_status al_access_fill_border(al_access *access, al_border_mode mode, const void *element,
                                al_error *error) {
  const al_loan *loan = (al_loan *)access;
  al_status status = check_mode(loan, AL_WRITE, error);
  if (status) return status;
  status = al_geometry_fill_border(&loan->geometry, first_element(loan), mode, element, error);
  if (!status) emit_if_open(AL_MEMORY_COPY, loan, "border");
  return status;
}

void al_access_end(al_access *access) {
  al_loan *loan = (al_loan *)access;
  al_memory_lock();
  al_tensor *tensor = loan->tensor;
  loan->tensor = NULL;
  al_memory_unlock();
  if (!tensor) return;
  if (access->on_device) al_window_close(access->on_device, &loan->window);
  if (loan->storage->kind->end) loan->storage->kind->end(loan->storage, loan->mode);
  al_memory_lock();
  report_mirror_copy(loan, tensor);
  if (loan->purpose == AL_FOR_MAP) emit(AL_MEMORY_UNMAP, loan, tensor, mode_name(loan->mode));
  close_loan(loan, tensor);
  al_memory_unlock();
}

void al_access_destroy(al_access *access) {
  al_loan *loan = (al_loan *)access;
  al_access_end(access);
  al_memory_lock();
  al_storage_drop(loan->storage);
  al_memory_unlock();
  al_record_release(loan);
}
