// Makes a runnable plan from a description, by the same calls as Python does.
#pragma once

#include "armlab/image_writer.h"
#include "armlab/plan.h"

typedef struct {
  al_image *image;
  al_plan *plan;
  al_plan_source source;
  uintptr_t *segments;
  int32_t first_packed, segment_count;
} test_plan;

// Writes the image and packs its weights. Whatever it returns, free_plan must follow.
al_status write_plan(const al_plan_description *description, test_plan *made, al_error *error);
al_status load_plan(test_plan *made, al_error *error);
void free_plan(test_plan *made);
