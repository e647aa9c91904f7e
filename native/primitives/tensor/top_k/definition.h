// Top k: the places of the K largest, or smallest, of N elements, the most extreme first. Of equal
// elements the earlier comes first, and NaN is larger than any number.
// Each operand has one row in a plane, so threads share out the planes.
//   input:  N elements of float32, or of any integer type but uint64
//   output: K of int32, with K <= N
#pragma once

#include "armlab/base.h"

typedef struct {
  bool smallest;
} al_top_k;
