// Elementwise programs, interpreted afresh for each element.
#include "primitives/element.h"
#include "primitives/kernel.h"
#include "primitives/tensor/elementwise/opcodes.h"
#include "primitives/tensor/elementwise/program.h"

enum { MAX_REGISTERS = AL_MAX_INPUTS + AL_MAX_INSTRUCTIONS };

static int32_t constant_index(const al_instruction *instruction, ptrdiff_t x) {
  return instruction->a + (int32_t)x % instruction->b;
}

static void compute_float(const al_task *task, int32_t y, ptrdiff_t x) {
  const al_step *step = task->step;
  const al_elementwise *program = &step->elementwise;
  float registers[MAX_REGISTERS], last = 0;
  for (int i = 0; i < step->input_count; i++) {
    const al_affine affine = program->input_affines[i];
    last = al_read_element(step->inputs[i].dtype, al_broadcast_row(task, i, y),
                           al_broadcast_index(step, i, x));
    if (affine.factor != 0) last = (last - (float)affine.zero_point) * affine.factor;
    registers[i] = last;
  }
  for (int k = 0; k < program->instruction_count; k++) {
    const al_instruction *now = &program->instructions[k];
    last = now->opcode == AL_OP_CONSTANT ? al_float_constants(step)[constant_index(now, x)]
                                         : al_apply_float(now->opcode, registers[now->a],
                                                          registers[now->b], registers[now->c]);
    registers[step->input_count + k] = last;
  }
  const al_affine affine = program->output_affine;
  if (affine.factor != 0)
    last = (isnan(last) ? 0 : rintf(last * affine.factor)) + (float)affine.zero_point;
  al_write_element(step->outputs[0].dtype, al_row(&task->outputs[0], y), x, last);
}

static void compute_integer(const al_task *task, int32_t y, ptrdiff_t x) {
  const al_step *step = task->step;
  const al_elementwise *program = &step->elementwise;
  int32_t registers[MAX_REGISTERS], last = 0;
  for (int i = 0; i < step->input_count; i++) {
    registers[i] = last = (int32_t)al_read_integer(
        step->inputs[i].dtype, al_broadcast_row(task, i, y), al_broadcast_index(step, i, x));
  }
  for (int k = 0; k < program->instruction_count; k++) {
    const al_instruction *now = &program->instructions[k];
    last = now->opcode == AL_OP_CONSTANT ? al_integer_constants(step)[constant_index(now, x)]
                                         : al_apply_integer(now->opcode, registers[now->a],
                                                            registers[now->b], registers[now->c]);
    registers[step->input_count + k] = last;
  }
  al_write_low_bits(step->outputs[0].dtype, al_row(&task->outputs[0], y), x, last);
}

static void run_program(const al_task *task) {
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    for (ptrdiff_t x = 0; x < al_row_length(&task->step->outputs[0]); x++)
      (task->step->elementwise.is_integer ? compute_integer : compute_float)(task, y, x);
  }
}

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
    AL_KERNEL("convert", al_is_conversion, NULL, NULL, run_conversion),
    AL_KERNEL("elementwise", al_is_any_step, NULL, NULL, run_program),
    {0},
};
