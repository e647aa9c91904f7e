// One depth-first search for a layout that fits a given capacity.
#pragma once

#include "host/packing/problem.h"

typedef struct al_descent al_descent;

typedef enum {
  AL_DESCENT_GOING,
  AL_DESCENT_FITS,
  AL_DESCENT_IMPOSSIBLE,
  AL_DESCENT_NO_MEMORY,
} al_descent_state;

// Which item is tried first where several can go.
typedef struct {
  const double *priority;  // of each item; the highest wins
  bool snug;               // favour items that leave a level floor
} al_item_order;

// NULL if memory ran out.
al_descent *al_descent_create(const al_problem *problem);
void al_descent_destroy(al_descent *descent);

// Starts from an empty arena, and remembers only which sections gave trouble. `capacity` is at
// least the problem's `least_bytes`.
void al_descent_start(al_descent *descent, int64_t capacity, al_item_order order);

// Forgets which sections gave trouble.
void al_descent_forget(al_descent *descent);

// Places or lifts one item, and backtracks if that leads nowhere.
al_descent_state al_descent_step(al_descent *descent);

// After AL_DESCENT_FITS, where an item lies.
int64_t al_descent_offset(const al_descent *descent, int32_t item);

// Visits to items and sections since the descent was created.
int64_t al_descent_work(const al_descent *descent);

// Dead ends since the start.
int64_t al_descent_failures(const al_descent *descent);
