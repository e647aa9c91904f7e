// Normalize: a softmax or a layer norm along each row, which only the compiler's rewrites make.
// Every operand is float32, and (planes, rows, 1, N). The inputs after the first may have one plane
// or one row, and then repeat. Sums are taken in any order. The output may be input 0's very bytes.
//
// Softmax: with v = input 0 * scale + input 1, if there is one, the output is exp(v - max(v))
// divided by its sum. A kernel may give 0 where the exponential is under 2^-126. A row whose sum is
// NaN, as when all of it is masked with -infinity, gives zeros if it `drops_nan`.
//
// Layer norm: with c = input 0 - its mean, the output is
// c / sqrt(mean(c * c) + epsilon) * input 1 + input 2.
#pragma once

#include "armlab/base.h"

typedef struct {
  bool is_softmax, drops_nan;
  float scale, epsilon;
} al_normalize;
