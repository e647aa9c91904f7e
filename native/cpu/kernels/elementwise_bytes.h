// Programs of two uint8 inputs that never need more than a byte: differences, bitwise operators and
// wrapping sums. The loop over a tile is written for the compiler to vectorise. A tile is read
// whole before it is written, so it works in place.
#pragma once

#include "cpu/kernels/tiles.h"

// Each name, whether its program has integer registers, its last opcode, and its value for a and b.
#define FOR_EACH_BYTE_PROGRAM(X)                                   \
  X(DIFFERENCE, false, AL_OP_SUBTRACT, (a > b ? a : b) - b)        \
  X(DISTANCE, false, AL_OP_ABS, (a > b ? a : b) - (a < b ? a : b)) \
  X(LOWER, false, AL_OP_MINIMUM, a < b ? a : b)                    \
  X(HIGHER, false, AL_OP_MAXIMUM, a > b ? a : b)                   \
  X(WRAPPED_SUM, true, AL_OP_ADD, a + b)                           \
  X(WRAPPED_DIFFERENCE, true, AL_OP_SUBTRACT, a - b)               \
  X(BOTH, true, AL_OP_AND, a &b)                                   \
  X(EITHER, true, AL_OP_OR, a | b)                                 \
  X(JUST_ONE, true, AL_OP_XOR, a ^ b)

#define NAME_IT(name, integer, opcode, value) BYTES_##name,
typedef enum { NO_BYTE_PROGRAM, FOR_EACH_BYTE_PROGRAM(NAME_IT) } byte_program;

static byte_program find_byte_program(const al_step *step) {
  const al_elementwise *program = &step->elementwise;
  if (step->input_count != 2 || !al_is_u8(step) || step->inputs[1].dtype != AL_UINT8 ||
      al_broadcasts(step) || program->output_affine.factor != 0 ||
      program->input_affines[0].factor != 0 || program->input_affines[1].factor != 0)
    return NO_BYTE_PROGRAM;
  const al_instruction *first = &program->instructions[0], *last = first;
  if (program->instruction_count == 2) {
    last = first + 1;
    if (first->opcode != AL_OP_SUBTRACT || last->opcode != AL_OP_ABS || last->a != 2)
      return NO_BYTE_PROGRAM;
  } else if (program->instruction_count != 1 || first->opcode == AL_OP_ABS) {
    return NO_BYTE_PROGRAM;
  }
  if (first->a != 0 || first->b != 1) return NO_BYTE_PROGRAM;
#define MATCH_IT(name, integer, last_opcode, value) \
  if (program->is_integer == integer && last->opcode == last_opcode) return BYTES_##name;
  FOR_EACH_BYTE_PROGRAM(MATCH_IT)
  return NO_BYTE_PROGRAM;
}

static bool is_byte_program(const al_step *step) {
  return find_byte_program(step) != NO_BYTE_PROGRAM;
}

AL_INLINE void byte_tile(byte_program program, const uint8_t *left, const uint8_t *right,
                         uint8_t *target, ptrdiff_t count) {
  tile_stage stages[2];
  uint8_t results[U8_TILE];
  left = readable(left, count, U8_TILE, 1, &stages[0]);
  right = readable(right, count, U8_TILE, 1, &stages[1]);
#define COMPUTE_IT(name, integer, opcode, value) \
  case BYTES_##name:                             \
    for (int i = 0; i < U8_TILE; i++) {          \
      const uint8_t a = left[i], b = right[i];   \
      results[i] = (uint8_t)(value);             \
    }                                            \
    break;
  switch (program) {
    FOR_EACH_BYTE_PROGRAM(COMPUTE_IT)
    case NO_BYTE_PROGRAM:
      return;
  }
  vu8 vectors[TILE_VECTORS];
  for (int v = 0; v < TILE_VECTORS; v++) vectors[v] = u8_load(results + v * U8_LANES);
  store_u8_tile(target, count, vectors, TILE_VECTORS);
}

static void run_bytes(const al_task *task) {
  const byte_program program = find_byte_program(task->step);
  const ptrdiff_t length = al_row_length(&task->step->outputs[0]);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const uint8_t *a = al_row(&task->inputs[0], y), *b = al_row(&task->inputs[1], y);
    uint8_t *target = al_row(&task->outputs[0], y);
    FOR_EACH_TILE(length, U8_TILE, byte_tile(program, a + x, b + x, target + x, count));
  }
}
