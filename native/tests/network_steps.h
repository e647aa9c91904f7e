// Random valid steps of the primitives that move and reduce elements.
#pragma once

#include "tests/steps.h"

void make_lookup(test_step *test);
void make_pad(test_step *test);
void make_gather(test_step *test);
void make_reduce(test_step *test);

// A transposition, and the programs of quantised networks with their near misses.
void make_transposition(test_step *test);
void make_quantized_program(test_step *test);

// Gives an elementwise step quantised operands, or inputs that repeat.
void quantize_operands(al_step *step);
void broadcast_inputs(al_step *step);
