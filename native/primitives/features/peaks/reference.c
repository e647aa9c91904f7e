// Collects the highest peaks in one pass over the rows, in memory that the capacity bounds.
//
// A heap holds the best so far, with the worst of them on top. That and the highest peak so far set
// a bar which only rises, so most blocks of pixels are passed over after one comparison each.
#include <float.h>

#include "primitives/kernel.h"

enum { BLOCK = 32 };

typedef struct {
  float height;
  int32_t y, x;
} peak;

typedef struct {
  peak *heap;
  int32_t count, capacity;
  float share_of_highest, bar;
} shortlist;

static bool is_worse(peak a, peak b) {
  if (a.height != b.height) return a.height < b.height;
  return a.y != b.y ? a.y > b.y : a.x > b.x;
}

static void replace_worst(shortlist *list, peak entry) {
  int32_t hole = 0;
  for (int32_t child = 1; child < list->count; hole = child, child = 2 * child + 1) {
    if (child + 1 < list->count && is_worse(list->heap[child + 1], list->heap[child])) child++;
    if (!is_worse(list->heap[child], entry)) break;
    list->heap[hole] = list->heap[child];
  }
  list->heap[hole] = entry;
}

static void admit(shortlist *list, peak entry, float share) {
  if (list->count == list->capacity) {
    replace_worst(list, entry);
  } else {
    int32_t hole = list->count++;
    for (; hole > 0 && is_worse(entry, list->heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
      list->heap[hole] = list->heap[(hole - 1) / 2];
    list->heap[hole] = entry;
  }
  list->share_of_highest = fmaxf(list->share_of_highest, share * entry.height);
  list->bar = fmaxf(list->bar, list->share_of_highest);
  if (list->count < list->capacity) return;
  // Nothing is higher than infinity, and no comparison with NaN holds.
  const float worst = list->heap[0].height;
  list->bar = isinf(worst) ? NAN : fmaxf(list->bar, nextafterf(worst, INFINITY));
}

static inline float height_at(const void *row, int32_t x, bool bytes) {
  return bytes ? ((const uint8_t *)row)[x] : ((const float *)row)[x];
}

static inline bool block_reaches(const void *row, int32_t x, float bar, bool bytes) {
  if (bytes) {
    const uint8_t *block = (const uint8_t *)row + x;
    uint64_t any = 0, word;
    for (int i = 0; i < BLOCK; i += (int)sizeof word) {
      memcpy(&word, block + i, sizeof word);
      any |= word;
    }
    return any;
  }
  const float *block = (const float *)row + x;
  int reaching = 0;
#pragma GCC unroll 1  // unrolled, it is no longer vectorised
  for (int i = 0; i < BLOCK; i++) reaching += block[i] >= bar;
  return reaching;
}

static inline bool is_peak(const al_task *task, peak here, int32_t radius, bool bytes) {
  const int32_t height = al_height(&task->step->inputs[0]),
                width = al_width(&task->step->inputs[0]);
  const int32_t left = here.x > radius ? here.x - radius : 0;
  for (int32_t y = here.y > radius ? here.y - radius : 0; y <= here.y + radius && y < height; y++) {
    const void *row = al_row(&task->inputs[0], y);
    for (int32_t x = left; x <= here.x + radius && x < width; x++) {
      const peak other = {height_at(row, x, bytes), y, x};
      if (!(other.height >= here.height) || (y == here.y && x == here.x)) continue;
      if (task->step->peaks.drops_ties || is_worse(here, other)) return false;
    }
  }
  return true;
}

static inline void search(const al_task *task, shortlist *list, bool bytes) {
  const al_peaks *peaks = &task->step->peaks;
  const int32_t width = al_width(&task->step->inputs[0]), near = peaks->radius > 0;
  for (int32_t y = 0; y < al_height(&task->step->inputs[0]); y++) {
    const void *row = al_row(&task->inputs[0], y);
    for (int32_t start = 0; start < width; start += BLOCK) {
      if (start + BLOCK <= width && !block_reaches(row, start, list->bar, bytes)) continue;
      for (int32_t x = start; x < start + BLOCK && x < width; x++) {
        const peak here = {height_at(row, x, bytes), y, x};
        if (!(here.height >= list->bar) || !is_peak(task, here, near, bytes)) continue;
        if (peaks->radius == near || is_peak(task, here, peaks->radius, bytes))
          admit(list, here, peaks->share);
      }
    }
  }
}

static int32_t capacity_of(const al_step *step) {
  return (int32_t)(al_row_length(&step->outputs[0]) / 3);
}

static al_kernel_needs needs(const al_step *step) {
  return (al_kernel_needs){.scratch_bytes = (size_t)capacity_of(step) * sizeof(peak)};
}

static peak take_worst(shortlist *list) {
  const peak worst = list->heap[0];
  list->count--;
  replace_worst(list, list->heap[list->count]);
  return worst;
}

static void run(const al_task *task) {
  shortlist list = {task->scratch, .capacity = capacity_of(task->step), .bar = FLT_TRUE_MIN};
  if (task->step->inputs[0].dtype == AL_UINT8) {
    search(task, &list, true);
  } else {
    search(task, &list, false);
  }
  while (list.count && list.heap[0].height < list.share_of_highest) take_worst(&list);

  float *places = al_row(&task->outputs[0], 0), *heights = places + 2 * list.capacity;
  heights[list.capacity] = (float)list.count;
  for (int32_t i = list.capacity - 1; i >= 0; i--) {
    const bool filled = i < list.count;
    const peak entry = filled ? take_worst(&list) : (peak){0};
    places[2 * i] = filled ? (float)entry.x + (float)task->step->peaks.left : -1;
    places[2 * i + 1] = filled ? (float)entry.y + (float)task->step->peaks.top : -1;
    heights[i] = entry.height;
  }
}

const al_kernel al_reference_peaks[] = {
    AL_KERNEL("peaks", al_is_any_step, needs, NULL, run),
    {0},
};
