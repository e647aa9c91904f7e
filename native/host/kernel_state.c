#include "host/kernel_state.h"

#include <stdatomic.h>

#include "host/allocator.h"
#include "runtime/error.h"

// Lies just before the state.
typedef struct {
  _Alignas(AL_ALIGNMENT) atomic_size_t shares;
  const al_kernel *kernel;
  size_t bytes;
} header;

struct al_state_keeper {
  _Atomic(header *) kept;  // set once
};

static atomic_uint_least64_t bytes_packed;

al_status al_state_keeper_create(al_state_keeper **keeper, al_error *error) {
  *keeper = al_record_allocate(sizeof **keeper);
  return *keeper ? AL_OK : al_fail(error, AL_NO_MEMORY, "there is no memory left for the plan");
}

void al_state_keeper_destroy(al_state_keeper *keeper) {
  header *kept = keeper->kept;
  if (kept) al_state_drop(kept + 1);
  al_record_release(keeper);
}

void *al_state_take(al_state_keeper *keeper, const al_step *step, const al_kernel_choice *choice,
                    const void *const *constants) {
  const al_kernel *kernel = al_kernel_at(choice->isa, step->primitive, choice->index);
  const size_t bytes = choice->needs.state_bytes;
  header *kept = keeper ? keeper->kept : NULL;
  if (kept && kept->kernel == kernel && kept->bytes == bytes) {
    kept->shares++;
    return kept + 1;
  }
  header *made = bytes < SIZE_MAX - sizeof *made ? al_allocate(sizeof *made + bytes) : NULL;
  if (!made) return NULL;
  *made = (header){.shares = 2, .kernel = kernel, .bytes = bytes};  // the keeper's too
  al_prepare_state(step, choice, constants, made + 1);
  if (step->primitive == AL_PRIMITIVE_CONVOLUTION) bytes_packed += bytes;
  header *none = NULL;
  if (!keeper || !atomic_compare_exchange_strong(&keeper->kept, &none, made)) made->shares--;
  return made + 1;
}

void al_state_drop(void *state) {
  header *found = state ? (header *)state - 1 : NULL;
  if (found && --found->shares == 0) al_release(found);
}

uint64_t al_weight_bytes_packed(void) { return bytes_packed; }
