// Elementwise programs, interpreted afresh for each element.
#include <math.h>

#include "cpu/element.h"
#include "cpu/geometry.h"
#include "cpu/kernel_lists.h"

static float evaluate(const al_elementwise *program, const al_instruction *instruction,
                      const float *registers, int32_t channel) {
  const int32_t a = instruction->a, b = instruction->b;
  switch (instruction->opcode) {
    case AL_OP_ADD:
      return registers[a] + registers[b];
    case AL_OP_SUBTRACT:
      return registers[a] - registers[b];
    case AL_OP_MULTIPLY:
      return registers[a] * registers[b];
    case AL_OP_DIVIDE:
      return registers[a] / registers[b];
    case AL_OP_ABS:
      return fabsf(registers[a]);
    case AL_OP_SQRT:
      return sqrtf(registers[a]);
    case AL_OP_GREATER:
      return registers[a] > registers[b];
    default:
      return program->constants[a + channel % b];
  }
}

static void run_program(const al_task *task) {
  const al_step *step = task->step;
  const al_elementwise *program = &step->elementwise;
  const al_operand *output = &step->outputs[0];
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    for (int32_t x = 0; x < al_row_length(output); x++) {
      float registers[AL_MAX_INPUTS + AL_MAX_INSTRUCTIONS];
      float result = 0;
      for (int i = 0; i < step->input_count; i++) {
        registers[i] = al_read_element(step->inputs[i].dtype, al_row(&task->inputs[i], y), x);
      }
      for (int k = 0; k < program->instruction_count; k++) {
        result = evaluate(program, &program->instructions[k], registers, x % al_channels(output));
        registers[step->input_count + k] = result;
      }
      al_write_element(output->dtype, al_row(&task->outputs[0], y), x, result);
    }
  }
}

static bool is_conversion(const al_step *step) { return step->elementwise.instruction_count == 0; }

static void run_conversion(const al_task *task) {
  const al_operand *input = &task->step->inputs[0], *output = &task->step->outputs[0];
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const void *source = al_row(&task->inputs[0], y);
    void *target = al_row(&task->outputs[0], y);
    for (ptrdiff_t x = 0; x < al_row_length(output); x++) {
      al_convert_element(input->dtype, source, output->dtype, target, x);
    }
  }
}

const al_kernel al_reference_elementwise[] = {
    {"convert", AL_PRIMITIVE_ELEMENTWISE, is_conversion, .run = run_conversion},
    {"elementwise", AL_PRIMITIVE_ELEMENTWISE, al_is_any_step, .run = run_program},
    {0},
};
