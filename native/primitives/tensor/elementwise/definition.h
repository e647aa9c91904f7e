// Elementwise: a short program, run for each element of the output.
//
// Input i starts in register i, instruction k writes register input_count + k, and the last
// register is the output. An input may have length 1 on any axis, and then repeats along it. The
// output may be the very bytes of an input of the same shape and element size.
//
// Registers are float32, and every instruction is rounded by itself: no two are fused. An integer
// output is rounded half to even and saturated (NaN gives 0), and bool is "not zero". With no
// instructions and no quantisation, the one input is converted exactly, not through float32.
//
// In an integer program the registers are int32 instead. Reading, arithmetic and writing all keep
// the low bits and drop the rest. If its output is int64 so are its registers, and a shift takes
// six bits; its constants are still int32.
#pragma once

#include "armlab/base.h"

enum { AL_MAX_INPUTS = 4, AL_MAX_INSTRUCTIONS = 16 };

// opcodes.h spells out each of these, to the bit.
typedef enum {
  AL_OP_CONSTANT,  // constants[a + channel % b]: b is 1 or the number of channels
  AL_OP_ADD,
  AL_OP_SUBTRACT,
  AL_OP_MULTIPLY,
  AL_OP_DIVIDE,  // integers round towards zero, and give 0 where b is 0
  AL_OP_FLOOR_DIVIDE,
  AL_OP_ABS,
  AL_OP_NEGATE,
  AL_OP_GREATER,  // 1 where a > b, else 0
  AL_OP_EQUAL,
  AL_OP_MINIMUM,  // NaN if either is
  AL_OP_MAXIMUM,
  AL_OP_CLAMP,   // a, held within [b, c]; NaN stays
  AL_OP_SELECT,  // b where a is not 0, else c

  // For float32 registers only.
  AL_OP_SQRT,
  AL_OP_FLOOR,
  AL_OP_TRUNCATE,
  AL_OP_EXP,
  AL_OP_LOG,
  AL_OP_TANH,
  AL_OP_ERF,
  AL_OP_LOGISTIC,
  AL_OP_HARD_SWISH,
  AL_OP_PRELU,  // a where it is positive, else a * b
  AL_OP_ATAN2,  // the angle of the point x = b, y = a, in radians from -pi to pi

  // For int32 registers only.
  AL_OP_AND,
  AL_OP_OR,
  AL_OP_XOR,
  AL_OP_SHIFT_LEFT,   // by the low five bits of b
  AL_OP_SHIFT_RIGHT,  // the same, keeping the sign
  AL_OP_COUNT,
} al_opcode;

typedef struct {
  al_opcode opcode;
  int32_t a, b, c;  // earlier registers, even those that the opcode ignores
} al_instruction;

// Quantisation of an 8- or 16-bit integer operand; a factor of 0 means none. An input is read as
// (raw - zero_point) * factor. The output is round(register * factor) + zero_point, saturated.
typedef struct {
  float factor;
  int32_t zero_point;
} al_affine;

typedef struct {
  int32_t instruction_count, constant_count;
  al_instruction instructions[AL_MAX_INSTRUCTIONS];
  al_table constants;  // of the registers' type
  bool is_integer;
  al_affine input_affines[AL_MAX_INPUTS], output_affine;
} al_elementwise;
