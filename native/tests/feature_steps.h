// Random steps of the statistics and features.
#pragma once

#include "tests/steps.h"

void make_histogram(test_step *test);
void make_scan(test_step *test);
void make_ridges(test_step *test);
void make_arcs(test_step *test);
void make_hysteresis(test_step *test);
void make_collect(test_step *test);
void make_track(test_step *test);

// Gives these steps inputs on which they have something to do.
void enliven_feature_input(const al_step *step, int input, void *elements, size_t bytes);
