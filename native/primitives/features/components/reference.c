// Connected components, by runs: the stretches of a row in which no pixel is 0.
//
// The first pass joins each run to those that it touches in the row above, in a forest whose roots
// are the earliest runs. A run's parent is kept in the output, at the run's first pixel, so the
// scratch holds only two rows of runs. The second pass numbers the roots and fills the runs: a
// parent comes before its children, so its place holds the label by then.

#include "primitives/kernel.h"

typedef struct {
  int32_t begin, end;
} pixel_run;

typedef struct {
  int32_t top, left, bottom, right, area, x, y;
} component;
_Static_assert(sizeof(component) == 4 * AL_COMPONENT_FIELDS, "it is an entry of the output");

// Bit i says whether byte i is not 0. All targets are little-endian.
static inline uint64_t eight_bits(const uint8_t *bytes) {
  const uint64_t low = UINT64_C(0x7f7f7f7f7f7f7f7f);
  uint64_t word;
  memcpy(&word, bytes, sizeof word);
  return ((((word & low) + low) | word) & ~low) * UINT64_C(0x0002040810204081) >> 56;
}

// Finds the places where a row changes, 64 pixels at a time. Returns the count of runs.
static int32_t find_runs(const uint8_t *row, int32_t width, pixel_run *runs) {
  int32_t *first = &runs->begin, *edge = first;
  uint64_t before = 0;
  for (int32_t x = 0; x <= width; x += 64) {
    uint64_t bits = 0;
    if (x + 64 <= width) {
      for (int k = 0; k < 64; k += 8) bits |= eight_bits(row + x + k) << k;
    } else {
      for (int k = 0; x + k < width; k++) bits |= (uint64_t)(row[x + k] != 0) << k;
    }
    for (uint64_t changes = bits ^ (bits << 1 | before); changes; changes &= changes - 1)
      *edge++ = x + __builtin_ctzll(changes);
    before = bits >> 63;
  }
  return (int32_t)(edge - first) / 2;
}

static inline int32_t root_of(int32_t *parents, int32_t place) {
  while (parents[place] != place) place = parents[place] = parents[parents[place]];
  return place;
}

static int32_t most_runs(const al_step *step) { return al_channels(&step->inputs[0]) / 2 + 1; }

static void join_runs(const al_task *task, const uint8_t *mask, int32_t *parents) {
  const int32_t height = al_width(&task->step->inputs[0]), width = al_channels(task->step->inputs);
  const int32_t reach = task->step->components.diagonal;
  pixel_run *runs = task->scratch, *above = runs + most_runs(task->step);
  for (int32_t y = 0, count_above = 0; y < height; y++) {
    const int32_t row = y * width, count = find_runs(mask + row, width, runs);
    for (int32_t i = 0, first = 0; i < count; i++) {
      int32_t root = row + runs[i].begin;
      parents[root] = root;
      while (first < count_above && above[first].end + reach <= runs[i].begin) first++;
      for (int32_t k = first; k < count_above && above[k].begin < runs[i].end + reach; k++) {
        const int32_t other = root_of(parents, row - width + above[k].begin);
        const int32_t later = other < root ? root : other;
        root = parents[later] = other < root ? other : root;
      }
    }
    pixel_run *spare = above;
    above = runs, runs = spare, count_above = count;
  }
}

static void label(const al_task *task) {
  const int32_t height = al_width(&task->step->inputs[0]), width = al_channels(task->step->inputs);
  const uint8_t *mask = al_row(&task->inputs[0], 0);
  int32_t *labels = al_row(&task->outputs[0], 0);
  pixel_run *runs = task->scratch;
  memset(labels, 0, (size_t)height * (size_t)width * sizeof *labels);
  join_runs(task, mask, labels);
  for (int32_t y = 0, components = 0; y < height; y++) {
    const int32_t row = y * width, count = find_runs(mask + row, width, runs);
    for (int32_t i = 0; i < count; i++) {
      const int32_t begin = row + runs[i].begin, end = row + runs[i].end, parent = labels[begin];
      const int32_t number = parent == begin ? ++components : labels[parent];
      for (int32_t place = begin; place < end; place++) labels[place] = number;
    }
  }
}

static int32_t mean_of(uint64_t sum, int32_t area) {
  return (int32_t)(((sum << AL_CENTRE_BITS) + (uint32_t)area / 2) / (uint32_t)area);
}

// Any labels are safe: one that is out of range is passed over.
static void measure(const al_task *task) {
  const int32_t height = al_width(&task->step->inputs[0]), width = al_channels(task->step->inputs);
  const int32_t most = al_width(&task->step->outputs[0]) - 1;
  const uint8_t *mask = al_row(&task->inputs[0], 0);
  const int32_t *labels = al_row(&task->inputs[1], 0);
  component *table = memset(al_row(&task->outputs[0], 0), 0, (size_t)(most + 1) * sizeof *table);
  uint64_t (*sums)[2] = memset(task->scratch, 0, (size_t)most * sizeof *sums);
  pixel_run *runs = (pixel_run *)(sums + most);
  int32_t highest = 0;
  for (int32_t y = 0; y < height; y++) {
    const int32_t count = find_runs(mask + y * width, width, runs);
    for (int32_t i = 0; i < count; i++) {
      const int32_t begin = runs[i].begin, end = runs[i].end, number = labels[y * width + begin];
      if (number > highest) highest = number;
      if (number < 1 || number > most) continue;
      component *found = &table[number - 1];
      if (!found->area) found->top = y, found->left = begin;
      if (begin < found->left) found->left = begin;
      if (end > found->right) found->right = end;
      found->bottom = y + 1;
      found->area += end - begin;
      sums[number - 1][0] += (uint64_t)(begin + end - 1) * (uint32_t)(end - begin) / 2;
      sums[number - 1][1] += (uint64_t)y * (uint32_t)(end - begin);
    }
  }
  for (int32_t i = 0; i < most; i++) {
    if (!table[i].area) continue;
    table[i].x = mean_of(sums[i][0], table[i].area);
    table[i].y = mean_of(sums[i][1], table[i].area);
  }
  table[most].top = highest;
}

static bool labels_a_mask(const al_step *step) { return step->input_count == 1; }

static al_kernel_needs needs(const al_step *step) {
  const size_t sums = labels_a_mask(step) ? 0 : 2 * (size_t)al_width(&step->outputs[0]);
  return (al_kernel_needs){.scratch_bytes = sums * sizeof(uint64_t) +
                                            2 * (size_t)most_runs(step) * sizeof(pixel_run)};
}

const al_kernel al_reference_components[] = {
    AL_KERNEL("label_components", labels_a_mask, needs, NULL, label),
    AL_KERNEL("measure_components", al_is_any_step, needs, NULL, measure),
    {0},
};
