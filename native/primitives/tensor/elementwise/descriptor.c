// The steps that the elementwise primitive takes, and the rows that they read.
#include "primitives/descriptor.h"
#include "primitives/tensor/elementwise/opcodes.h"
#include "primitives/tensor/elementwise/program.h"

static al_status check_instruction(const al_step *step, int index, al_error *error) {
  const al_elementwise *program = &step->elementwise;
  const al_instruction *instruction = &program->instructions[index];
  const int32_t a = instruction->a, b = instruction->b, c = instruction->c;
  REQUIRE(al_has_opcode(program->is_integer, instruction->opcode),
          "instruction %d has the unknown opcode %d for %s registers", index,
          (int)instruction->opcode, program->is_integer ? "int32" : "float32");
  if (instruction->opcode == AL_OP_CONSTANT) {
    const int32_t channels = al_channels(&step->outputs[0]);
    REQUIRE(b == 1 || b == channels, "instruction %d has %d constants for %d channels", index, b,
            channels);
    REQUIRE(a >= 0 && (int64_t)a + b <= program->constant_count,
            "instruction %d reads outside the program's %d constants", index,
            program->constant_count);
    return AL_OK;
  }
  const int32_t written = step->input_count + index;
  REQUIRE(a >= 0 && a < written && b >= 0 && b < written && c >= 0 && c < written,
          "instruction %d reads a register that is not among the %d written before it", index,
          written);
  return AL_OK;
}

static al_status check_operand_type(const al_step *step, al_dtype dtype, al_affine affine,
                                    al_error *error) {
  REQUIRE(!step->elementwise.is_integer || (!al_is_float(dtype) && affine.factor == 0),
          "an integer program takes plain integers only");
  return al_check_affine(affine, dtype, error);
}

static al_status check_input(const al_step *step, int index, al_error *error) {
  const al_operand *input = &step->inputs[index];
  CHECK(al_check_broadcast(step, index, error));
  const bool in_floats = !step->elementwise.is_integer && !al_is_conversion(step);
  REQUIRE(!in_floats || input->dtype == AL_FLOAT32 || al_dtype_size(input->dtype) <= 2,
          "input %d is %s, which a float32 register cannot hold exactly; cast it first", index,
          al_type_name(input->dtype));
  return check_operand_type(step, input->dtype, step->elementwise.input_affines[index], error);
}

static al_status validate(const al_step *step, al_error *error) {
  const int32_t count = step->elementwise.instruction_count;
  REQUIRE(count >= 0 && count <= AL_MAX_INSTRUCTIONS, "a program has 0 to %d instructions, not %d",
          AL_MAX_INSTRUCTIONS, count);
  REQUIRE(count > 0 || step->input_count == 1, "a conversion takes one input, not %d",
          step->input_count);
  REQUIRE(!al_is_conversion(step) || !al_broadcasts(step),
          "a conversion's input and output differ in length");
  CHECK(al_check_table(step, step->elementwise.constants, step->elementwise.constant_count, 4,
                       "constants", error));
  for (int i = 0; i < step->input_count; i++) CHECK(check_input(step, i, error));
  for (int k = 0; k < count; k++) CHECK(check_instruction(step, k, error));
  return check_operand_type(step, step->outputs[0].dtype, step->elementwise.output_affine, error);
}

const al_descriptor al_elementwise_descriptor = {
    .most_inputs = AL_MAX_INPUTS,
    .validate = validate,
    .window = al_same_rows,
    .kernels = {AL_SIMD_KERNELS(elementwise), AL_CORTEX_M_KERNELS(elementwise)},
};
