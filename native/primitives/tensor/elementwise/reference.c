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

static int64_t divide_wide(int64_t a, int64_t b) {
  return b == 0 ? 0 : b == -1 ? (int64_t)(0 - (uint64_t)a) : a / b;
}

static int64_t apply_wide(al_opcode opcode, int64_t a, int64_t b, int64_t c) {
  switch (opcode) {
    case AL_OP_ADD:
      return (int64_t)((uint64_t)a + (uint64_t)b);
    case AL_OP_SUBTRACT:
      return (int64_t)((uint64_t)a - (uint64_t)b);
    case AL_OP_MULTIPLY:
      return (int64_t)((uint64_t)a * (uint64_t)b);
    case AL_OP_DIVIDE:
      return divide_wide(a, b);
    case AL_OP_FLOOR_DIVIDE:
      return divide_wide(a, b) - (b != 0 && b != -1 && a % b != 0 && (a < 0) != (b < 0));
    case AL_OP_ABS:
      return a < 0 ? divide_wide(a, -1) : a;
    case AL_OP_NEGATE:
      return divide_wide(a, -1);
    case AL_OP_GREATER:
      return a > b;
    case AL_OP_EQUAL:
      return a == b;
    case AL_OP_MINIMUM:
      return a < b ? a : b;
    case AL_OP_MAXIMUM:
      return a > b ? a : b;
    case AL_OP_CLAMP:
      return (a < b ? b : a) > c ? c : a < b ? b : a;
    case AL_OP_SELECT:
      return a ? b : c;
    case AL_OP_AND:
      return a & b;
    case AL_OP_OR:
      return a | b;
    case AL_OP_XOR:
      return a ^ b;
    case AL_OP_SHIFT_LEFT:
      return (int64_t)((uint64_t)a << (b & 63));
    case AL_OP_SHIFT_RIGHT:
      return a >> (b & 63);
    default:
      return 0;
  }
}

static void compute_integer(const al_task *task, int32_t y, ptrdiff_t x) {
  const al_step *step = task->step;
  const al_elementwise *program = &step->elementwise;
  const bool is_wide = step->outputs[0].dtype == AL_INT64;
  int64_t registers[MAX_REGISTERS], last = 0;
  for (int i = 0; i < step->input_count; i++) {
    last = al_read_integer(step->inputs[i].dtype, al_broadcast_row(task, i, y),
                           al_broadcast_index(step, i, x));
    registers[i] = last = is_wide ? last : (int32_t)last;
  }
  for (int k = 0; k < program->instruction_count; k++) {
    const al_instruction *now = &program->instructions[k];
    if (now->opcode == AL_OP_CONSTANT) {
      last = al_integer_constants(step)[constant_index(now, x)];
    } else {
      const int64_t a = registers[now->a], b = registers[now->b], c = registers[now->c];
      last = is_wide ? apply_wide(now->opcode, a, b, c)
                     : al_apply_integer(now->opcode, (int32_t)a, (int32_t)b, (int32_t)c);
    }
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
