// Non-maximum suppression. The candidates are kept in a heap, so only those that are looked at get
// sorted and decoded: a detector has thousands, and the best few dozen settle the result.

#include "primitives/kernel.h"
#include "primitives/operands.h"

typedef struct {
  float score;
  int32_t box;
} candidate;

typedef struct {
  float top, left, bottom, right;
} corners;

typedef struct {
  candidate found;
  int32_t label;
  corners box;
} detection;

typedef struct {
  const al_non_max_suppression *options;
  const float *encodings, *scores, *anchors;  // `scores` starts after the background's
  ptrdiff_t boxes, encoding_pitch, score_pitch;
  candidate *heap;
  detection *kept, *best;
} search;

static al_kernel_needs needs(const al_step *step) {
  const size_t boxes = (size_t)al_width(&step->inputs[0]),
               most = (size_t)step->non_max_suppression.detections;
  return (al_kernel_needs){.scratch_bytes =
                               boxes * sizeof(candidate) + 2 * most * sizeof(detection)};
}

static bool precedes(candidate a, candidate b) {
  return a.score > b.score || (a.score == b.score && a.box < b.box);
}

static void sift_down(candidate *heap, ptrdiff_t count, ptrdiff_t parent) {
  const candidate sinking = heap[parent];
  for (ptrdiff_t child; (child = 2 * parent + 1) < count; parent = child) {
    if (child + 1 < count && precedes(heap[child + 1], heap[child])) child++;
    if (!precedes(heap[child], sinking)) break;
    heap[parent] = heap[child];
  }
  heap[parent] = sinking;
}

static corners decode(const search *s, ptrdiff_t box) {
  const float *code = s->encodings + box * s->encoding_pitch, *anchor = s->anchors + box * 4;
  if (s->options->takes_corners) {
    return (corners){fminf(code[0], code[2]), fminf(code[1], code[3]), fmaxf(code[0], code[2]),
                     fmaxf(code[1], code[3])};
  }
  const float *scales = s->options->scales;
  const float y = (float)((double)code[0] / scales[0] * anchor[2] + anchor[0]);
  const float x = (float)((double)code[1] / scales[1] * anchor[3] + anchor[1]);
  const float half_height = (float)(0.5 * exp((double)code[2] / scales[2]) * anchor[2]);
  const float half_width = (float)(0.5 * exp((double)code[3] / scales[3]) * anchor[3]);
  return (corners){y - half_height, x - half_width, y + half_height, x + half_width};
}

static float area(corners box) { return (box.bottom - box.top) * (box.right - box.left); }

static float intersection_over_union(corners a, corners b) {
  if (area(a) <= 0 || area(b) <= 0) return 0;
  const float height = fmaxf(fminf(a.bottom, b.bottom) - fmaxf(a.top, b.top), 0);
  const float width = fmaxf(fminf(a.right, b.right) - fmaxf(a.left, b.left), 0);
  return height * width / (area(a) + area(b) - height * width);
}

// Boxes compete by their best score among the classes [first, last). Fills `kept`, best first.
static int32_t suppress(const search *s, int32_t first, int32_t last, int32_t most) {
  ptrdiff_t count = 0;
  for (ptrdiff_t box = 0; box < s->boxes; box++) {
    const float *scores = s->scores + box * s->score_pitch;
    float best = -INFINITY;
    for (int32_t c = first; c < last; c++) best = scores[c] > best ? scores[c] : best;
    if (best >= s->options->score_threshold) s->heap[count++] = (candidate){best, (int32_t)box};
  }
  for (ptrdiff_t parent = count / 2 - 1; parent >= 0; parent--) sift_down(s->heap, count, parent);
  int32_t kept = 0;
  while (count && kept < most) {
    const detection next = {s->heap[0], s->options->takes_corners ? s->heap[0].box : first,
                            decode(s, s->heap[0].box)};
    s->heap[0] = s->heap[--count];
    sift_down(s->heap, count, 0);
    bool hidden = false;
    for (int32_t k = 0; k < kept && !hidden; k++)
      hidden = intersection_over_union(s->kept[k].box, next.box) > s->options->iou_threshold;
    if (!hidden) s->kept[kept++] = next;
  }
  return kept;
}

static void write_entry(float *table, ptrdiff_t entries, ptrdiff_t index, detection entry) {
  memcpy(table + 4 * index, &entry.box, sizeof entry.box);
  table[4 * entries + index] = (float)entry.label;
  table[5 * entries + index] = entry.found.score;
}

// The best class that comes after `previous`, whose `box` holds a class here. -1 if none does.
static candidate next_class(const float *scores, int32_t classes, candidate previous) {
  candidate best = {0, -1};
  for (int32_t c = 0; c < classes; c++) {
    const candidate each = {scores[c], c};
    if (precedes(previous, each) && (best.box < 0 || precedes(each, best))) best = each;
  }
  return best;
}

static int32_t across_classes(const search *s, float *table, ptrdiff_t entries) {
  const al_non_max_suppression *options = s->options;
  const int32_t count = suppress(s, 0, options->classes, options->detections);
  for (ptrdiff_t k = 0; k < count; k++) {
    detection entry = s->kept[k];
    const float *scores = s->scores + entry.found.box * s->score_pitch;
    candidate ranked = {INFINITY, -1};
    for (int32_t rank = 0; rank < options->classes_per_box; rank++) {
      ranked = next_class(scores, options->classes, ranked);
      if (ranked.box < 0) break;
      entry.label = options->takes_corners ? entry.found.box : ranked.box;
      entry.found.score = ranked.score;
      write_entry(table, entries, k * options->classes_per_box + rank, entry);
    }
  }
  return count;
}

static int32_t class_by_class(const search *s, float *table, ptrdiff_t entries) {
  const int32_t most = s->options->detections, per_class = s->options->per_class;
  int32_t count = 0;
  for (int32_t c = 0; c < s->options->classes; c++) {
    const int32_t kept = suppress(s, c, c + 1, per_class < most ? per_class : most);
    // Merges the two sorted lists from their ends, dropping what falls past the last place.
    for (int32_t old = count, added = kept; added > 0;) {
      const int32_t place = old + added - 1;
      const bool old_is_worse =
          old > 0 && s->best[old - 1].found.score < s->kept[added - 1].found.score;
      const detection worst = old_is_worse ? s->best[--old] : s->kept[--added];
      if (place < most) s->best[place] = worst;
    }
    count = count + kept < most ? count + kept : most;
  }
  for (int32_t k = 0; k < count; k++) write_entry(table, entries, k, s->best[k]);
  return count;
}

static void run(const al_task *task) {
  const al_step *step = task->step;
  const al_non_max_suppression *options = &step->non_max_suppression;
  search s = {.options = options,
              .encodings = al_row(&task->inputs[0], 0),
              .scores = al_row(&task->inputs[1], 0),
              .anchors = al_row(&task->inputs[2], 0),
              .boxes = al_width(&step->inputs[0]),
              .encoding_pitch = al_channels(&step->inputs[0]),
              .score_pitch = al_channels(&step->inputs[1]),
              .heap = task->scratch};
  s.scores += s.score_pitch - options->classes;
  s.kept = (detection *)(s.heap + s.boxes);
  s.best = s.kept + options->detections;
  float *table = al_row(&task->outputs[0], 0);
  const ptrdiff_t entries = (ptrdiff_t)options->detections * options->classes_per_box;
  memset(table, 0, 6 * (size_t)entries * sizeof *table);
  table[6 * entries] =
      (float)(options->per_class ? class_by_class : across_classes)(&s, table, entries);
}

const al_kernel al_reference_non_max_suppression[] = {
    AL_KERNEL("non_max_suppression_f32", al_is_any_step, needs, NULL, run),
    {0},
};
