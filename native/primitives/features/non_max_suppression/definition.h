// Non-maximum suppression.
// It decodes N boxes against their anchors, and keeps the best that do not overlap a better
// one by more than `iou_threshold`. Of equal scores, the earlier class and box come first.
// Each operand is float32 with one row in a plane, so threads share out the planes. As (width,
// channels):
//   input 0: (N, 4 or more), the centre's y and x, and the logarithms of the height and width
//   input 1: (N, `classes` or one more), scores; an extra first one is the background's
//   input 2: (N, 4), one plane for all: the anchors' y, x, height and width
//   output:  (1, 6 * D + 1) with D = detections * classes_per_box: the boxes as [D][top, left,
//            bottom, right], their classes [D], their scores [D], and how many boxes were kept.
//            The rest is zero.
// If `per_class` is 0, boxes compete by their best class, and each gives `classes_per_box` entries.
// Otherwise each class keeps up to `per_class` boxes of its own, and the best of all these remain.
// If it `takes_corners`, input 0 has two opposite corners (y, x, y, x), input 2 is not read, and
// each entry has the number of its box in place of its class.
#pragma once

#include "armlab/base.h"

enum { AL_MAX_DETECTIONS = 1 << 16 };

typedef struct {
  int32_t classes, detections, classes_per_box, per_class;
  float score_threshold, iou_threshold;
  float scales[4];  // what input 0 is divided by
  bool takes_corners;
} al_non_max_suppression;
