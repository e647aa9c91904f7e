// Hysteresis, which works in the output and needs no stack.
//
// Strong marks need no visit. A weak mark beside a strong one starts a depth-first walk over weak
// marks, and each pixel on the walk's path holds the direction that led to it, so that the walk can
// back out again, leaving strong marks. The weak marks that remain at the end are cleared.

#include "primitives/kernel.h"

enum { NEIGHBOURS = 8, ON_PATH = AL_WEAK_MARK + 1, PATH_START = ON_PATH + NEIGHBOURS };

// Those above, those below, and then those to the left and right.
static const int8_t rightwards[NEIGHBOURS] = {-1, 0, 1, -1, 0, 1, -1, 1};
static const int8_t downwards[NEIGHBOURS] = {-1, -1, -1, 1, 1, 1, 0, 0};

typedef struct {
  uint8_t *marks;
  ptrdiff_t height, width;
} image;

// Byte k is the mark of neighbour k, or 0 if that is outside the image.
static inline uint64_t neighbours_of(image map, ptrdiff_t y, ptrdiff_t x) {
  const uint8_t *pixel = map.marks + y * map.width + x;
  if (y > 0 && y < map.height - 1 && x > 0 && x < map.width - 1) {
    uint32_t above, below;  // each has a fourth byte, on the side that lies within the image
    memcpy(&above, pixel - map.width - 1, sizeof above);
    memcpy(&below, pixel + map.width - 2, sizeof below);
    return (above & 0xffffff) | (uint64_t)(below >> 8) << 24 | (uint64_t)pixel[-1] << 48 |
           (uint64_t)pixel[1] << 56;
  }
  uint64_t marks = 0;
  for (int k = 0; k < NEIGHBOURS; k++) {
    const ptrdiff_t row = y + downwards[k], column = x + rightwards[k];
    if (row < 0 || row >= map.height || column < 0 || column >= map.width) continue;
    marks |= (uint64_t)map.marks[row * map.width + column] << 8 * k;
  }
  return marks;
}

// The first neighbour that has this mark, or -1. Its byte is the first that is 0 after the
// exclusive or, and so the first from which subtracting 1 borrows.
static inline int neighbour_with(image map, ptrdiff_t y, ptrdiff_t x, uint8_t mark) {
  const uint64_t ones = UINT64_MAX / 255, others = neighbours_of(map, y, x) ^ ones * mark;
  const uint64_t found = (others - ones) & ~others & ones << 7;
  return found ? __builtin_ctzll(found) / 8 : -1;
}

static void strengthen_from(image map, ptrdiff_t y, ptrdiff_t x) {
  map.marks[y * map.width + x] = PATH_START;
  for (;;) {
    const int k = neighbour_with(map, y, x, AL_WEAK_MARK);
    if (k >= 0) {
      y += downwards[k];
      x += rightwards[k];
      map.marks[y * map.width + x] = (uint8_t)(ON_PATH + k);
      continue;
    }
    const int came_by = map.marks[y * map.width + x];
    map.marks[y * map.width + x] = AL_STRONG_MARK;
    if (came_by == PATH_START) return;
    y -= downwards[came_by - ON_PATH];
    x -= rightwards[came_by - ON_PATH];
  }
}

static inline uint8_t higher(uint8_t a, uint8_t b) { return a > b ? a : b; }
static inline uint8_t highest_of_three(const uint8_t *p) {
  return higher(higher(p[-1], p[0]), p[1]);
}

// Flags the weak marks of a row that lie beside a strong one, in a loop that can be vectorised.
static void find_starts(image map, ptrdiff_t y, uint8_t *restrict starts) {
  const uint8_t *row = map.marks + y * map.width;
  const uint8_t *above = y > 0 ? row - map.width : row;
  const uint8_t *below = y < map.height - 1 ? row + map.width : row;
  for (ptrdiff_t x = 1; x < map.width - 1; x++) {
    const uint8_t highest = higher(higher(highest_of_three(above + x), highest_of_three(below + x)),
                                   highest_of_three(row + x));
    starts[x] = (row[x] == AL_WEAK_MARK) & (highest == AL_STRONG_MARK);
  }
  starts[0] = neighbour_with(map, y, 0, AL_STRONG_MARK) >= 0;
  starts[map.width - 1] = neighbour_with(map, y, map.width - 1, AL_STRONG_MARK) >= 0;
}

static al_kernel_needs needs(const al_step *step) {
  return (al_kernel_needs){.scratch_bytes = (size_t)al_channels(&step->outputs[0])};
}

static void run(const al_task *task) {
  const al_operand *output = &task->step->outputs[0];
  const image map = {al_row(&task->outputs[0], 0), al_width(output), al_channels(output)};
  uint8_t *starts = task->scratch, *end = starts + map.width;
  const ptrdiff_t size = al_row_length(output);
  memcpy(map.marks, al_row(&task->inputs[0], 0), (size_t)size);
  for (ptrdiff_t y = 0; y < map.height; y++) {
    find_starts(map, y, starts);
    for (const uint8_t *p = starts; (p = memchr(p, true, (size_t)(end - p))); p++) {
      if (map.marks[y * map.width + (p - starts)] == AL_WEAK_MARK)
        strengthen_from(map, y, p - starts);
    }
  }
  for (ptrdiff_t i = 0; i < size; i++) map.marks[i] = map.marks[i] == AL_STRONG_MARK ? 255 : 0;
}

const al_kernel al_reference_hysteresis[] = {
    AL_KERNEL("hysteresis", al_is_any_step, needs, NULL, run),
    {0},
};
