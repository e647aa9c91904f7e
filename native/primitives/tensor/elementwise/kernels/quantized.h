// The programs that quantised networks run most, each in one pass over its bytes. They take the
// interpreter's very operations, so they give its bits.
#pragma once

#include "primitives/loops/requantize.h"
#include "primitives/tensor/elementwise/kernels/blocks.h"
#include "primitives/tensor/elementwise/kernels/integer.h"
#include "primitives/tensor/elementwise/program.h"

static bool is_byte(al_dtype dtype) { return dtype == AL_UINT8 || dtype == AL_INT8; }

// Matches input ^ constant, which turns int8 into uint8 and back.
static bool is_xor_u8(const al_step *step) {
  const al_elementwise *program = &step->elementwise;
  if (!program->is_integer || step->input_count != 1 || program->instruction_count != 2)
    return false;
  const al_instruction *mask = writer(step, 1, AL_OP_CONSTANT),
                       *result = result_of(step, AL_OP_XOR);
  return mask && mask->b == 1 && result && are_both_inputs(result->a, result->b) &&
         is_byte(step->inputs[0].dtype) && is_byte(step->outputs[0].dtype) && !al_broadcasts(step);
}

static void run_xor(const al_task *task) {
  const al_elementwise *program = &task->step->elementwise;
  const uint8_t mask = (uint8_t)al_integer_constants(task->step)[program->instructions[0].a];
  const ptrdiff_t length = al_row_length(&task->step->outputs[0]);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const uint8_t *source = al_row(&task->inputs[0], y);
    uint8_t *target = al_row(&task->outputs[0], y);
    FOR_BLOCK(target[x] = source[x] ^ mask);
  }
}

static al_residual unclamped_sum(const al_elementwise *program) {
  return (al_residual){
      -INFINITY,
      INFINITY,
      {program->input_affines[0], program->input_affines[1], program->output_affine}};
}

// Matches the sum of two quantised tensors of the output's type.
static bool is_add_q8(const al_step *step) {
  const al_elementwise *program = &step->elementwise;
  const al_dtype dtype = step->outputs[0].dtype;
  if (step->input_count != 2 || program->instruction_count != 1 || al_broadcasts(step))
    return false;
  for (int i = 0; i < 2; i++) {
    if (step->inputs[i].dtype != dtype || program->input_affines[i].factor == 0) return false;
  }
  const al_instruction *sum = result_of(step, AL_OP_ADD);
  const al_residual numbers = unclamped_sum(program);
  return is_byte(dtype) && program->output_affine.factor > 0 &&
         al_sum_stays_in_range(numbers.affines) && sum && are_both_inputs(sum->a, sum->b);
}

static void run_add_q8(const al_task *task) {
  const al_operand *output = &task->step->outputs[0];
  const al_residual numbers = unclamped_sum(&task->step->elementwise);
  const sum_rule rule = sum_rule_of(&numbers, output->dtype);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    add_bytes(al_row(&task->inputs[0], y), al_row(&task->inputs[1], y),
              al_row(&task->outputs[0], y), al_row_length(output), output->dtype, &rule);
  }
}
