// Whether another machine plans a step as this one does. The file passes between the two.
#pragma once

#include <stdio.h>

// Writes `cases` random steps of each primitive, with their kernels and states for every set.
void write_plans(FILE *file, int cases);

// Plans each of those steps again. Prints each difference, and returns how many there are.
int count_changed_plans(FILE *file);
