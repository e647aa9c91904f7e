// How a step's work is handed out among threads.
#pragma once

#include "armlab/image.h"

// Of a valid step, as the bytes that could be moved in the same time.
double al_step_work(const al_step *step);

// Sets the record's threads, bands and shares, from its slices and its row step.
void al_divide_work(al_image_step *record, const al_step *step, int32_t most_threads);
