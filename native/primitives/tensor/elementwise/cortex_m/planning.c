// Which elementwise programs a microcontroller's kernels take.
#include "primitives/tensor/convolution/filters.h"
#include "simd/cortex_m.h"

// The sum of two quantised int8 tensors of one shape.
static bool is_addition(const al_step *step) {
  const al_elementwise *program = &step->elementwise;
  const al_instruction *sum = &program->instructions[0];
  const al_affine affines[] = {program->input_affines[0], program->input_affines[1],
                               program->output_affine};
  return step->input_count == 2 && program->instruction_count == 1 && sum->opcode == AL_OP_ADD &&
         sum->a + sum->b == 1 && al_converts(step, AL_INT8, AL_INT8) &&
         step->inputs[1].dtype == AL_INT8 && !al_broadcasts(step) && affines[0].factor > 0 &&
         affines[1].factor > 0 && affines[2].factor > 0 && al_sum_stays_in_range(affines);
}

const al_kernel AL_PLANNED(elementwise)[] = {
    {.name = "add_i8", is_addition},
    {0},
};
