// Top k. A heap holds the best K so far with the worst of them at its root, so most elements cost
// one comparison. It is then emptied from the worst, which sorts it.

#include "primitives/element.h"
#include "primitives/kernel.h"
#include "primitives/operands.h"
#include "primitives/tensor/elementwise/opcodes.h"

typedef struct {
  int64_t key, place;  // a larger key is better
} entry;

static entry entry_at(const al_step *step, const void *row, ptrdiff_t place) {
  int64_t key;
  if (step->inputs[0].dtype == AL_FLOAT32) {
    const float value = ((const float *)row)[place];
    const int64_t size = al_bits_of(fabsf(value));  // which has the order of the magnitudes
    key = value != value ? INT64_MAX : value < 0 ? -size : size;
  } else {
    key = al_read_integer(step->inputs[0].dtype, row, place);
  }
  return (entry){step->top_k.smallest ? ~key : key, place};
}

static bool is_worse(entry a, entry b) {
  return a.key < b.key || (a.key == b.key && a.place > b.place);
}

static void sift_down(entry *heap, ptrdiff_t count, ptrdiff_t parent, entry sinking) {
  for (ptrdiff_t child; (child = 2 * parent + 1) < count; parent = child) {
    if (child + 1 < count && is_worse(heap[child + 1], heap[child])) child++;
    if (!is_worse(heap[child], sinking)) break;
    heap[parent] = heap[child];
  }
  heap[parent] = sinking;
}

static al_kernel_needs needs(const al_step *step) {
  return (al_kernel_needs){.scratch_bytes = (size_t)al_channels(&step->outputs[0]) * sizeof(entry)};
}

static void run(const al_task *task) {
  const al_step *step = task->step;
  const void *row = al_row(&task->inputs[0], 0);
  const ptrdiff_t count = al_channels(&step->outputs[0]);
  entry *heap = task->scratch;
  for (ptrdiff_t i = count - 1; i >= 0; i--) sift_down(heap, count, i, entry_at(step, row, i));
  for (ptrdiff_t i = count; i < al_channels(&step->inputs[0]); i++) {
    const entry next = entry_at(step, row, i);
    if (is_worse(heap[0], next)) sift_down(heap, count, 0, next);
  }
  int32_t *places = al_row(&task->outputs[0], 0);
  for (ptrdiff_t left = count - 1; left >= 0; left--) {
    places[left] = (int32_t)heap[0].place;
    sift_down(heap, left, 0, heap[left]);
  }
}

const al_kernel al_reference_top_k[] = {
    AL_KERNEL("top_k", al_is_any_step, needs, NULL, run),
    {0},
};
