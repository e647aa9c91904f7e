// Random valid non max suppression steps. Its one kernel is compared with itself, which tries its
// reach against the guard pages; the Python tests judge its results.
#include "tests/steps.h"

static void make_step(test_step *test) {
  al_step *step = &test->step;
  al_non_max_suppression *options = &step->non_max_suppression;
  *options = (al_non_max_suppression){.iou_threshold = 0.5f, .scales = {10, 10, 50, 50}};
  options->classes = random_between(1, 5);
  options->detections = random_between(1, 8);
  options->classes_per_box = random_between(1, 3);
  options->per_class = one_in(2) ? 0 : random_between(1, 9);
  options->takes_corners = one_in(4);
  options->score_threshold = random_real(-1, 100);
  const int32_t boxes = random_between(1, 40);
  step->input_count = 3;
  step->inputs[0] = float_matrix(boxes, random_between(4, 6));
  step->inputs[1] = float_matrix(boxes, options->classes + one_in(2));
  step->inputs[2] = float_matrix(boxes, 4);
  step->outputs[0] = float_matrix(1, 6 * options->detections * options->classes_per_box + 1);
}

const test_steps non_max_suppression_test_steps = {.make = make_step};
