// Common programs whose float32 result can be had exactly in 8- or 16-bit lanes, which hold four or
// two times as many elements. Each reads a tile of its inputs and then writes that tile, so it
// works in place.
#pragma once

#include <math.h>

#include "cpu/kernels/tiles.h"

static bool has_form(const al_step *step, al_dtype dtype, int32_t inputs, int32_t instructions) {
  for (int i = 0; i < step->input_count; i++) {
    if (step->inputs[i].dtype != dtype) return false;
  }
  if (!al_is_plain_program(step) || al_broadcasts(step)) return false;
  return step->outputs[0].dtype == dtype && step->input_count == inputs &&
         step->elementwise.instruction_count == instructions;
}

// The instruction that writes a register; NULL for an input, or if it has another opcode.
static const al_instruction *writer(const al_step *step, int32_t index, al_opcode opcode) {
  if (index < step->input_count) return NULL;
  const al_instruction *instruction = &step->elementwise.instructions[index - step->input_count];
  return instruction->opcode == opcode ? instruction : NULL;
}

static const al_instruction *result_of(const al_step *step, al_opcode opcode) {
  return writer(step, step->input_count + step->elementwise.instruction_count - 1, opcode);
}

static bool are_both_inputs(int32_t a, int32_t b) {
  return (a == 0 && b == 1) || (a == 1 && b == 0);
}

static bool combines_two_u8(const al_step *step, al_opcode opcode) {
  if (!has_form(step, AL_UINT8, 2, 1)) return false;
  const al_instruction *result = result_of(step, opcode);
  return result && are_both_inputs(result->a, result->b);
}

static bool is_add_u8(const al_step *step) { return combines_two_u8(step, AL_OP_ADD); }
static bool is_multiply_u8(const al_step *step) { return combines_two_u8(step, AL_OP_MULTIPLY); }

static bool is_magnitude_l1_i16(const al_step *step) {
  if (!has_form(step, AL_INT16, 2, 3)) return false;
  const al_instruction *sum = result_of(step, AL_OP_ADD);
  if (!sum) return false;
  const al_instruction *a = writer(step, sum->a, AL_OP_ABS), *b = writer(step, sum->b, AL_OP_ABS);
  return a && b && are_both_inputs(a->a, b->a);
}

// Finds the constant that a register holds for every channel, if it is within the range of a byte.
static bool find_constant_byte(const al_step *step, int32_t index, float *value) {
  const al_instruction *constant = writer(step, index, AL_OP_CONSTANT);
  if (!constant || constant->b != 1) return false;
  *value = step->elementwise.constants[constant->a];
  return *value >= 0 && *value <= UINT8_MAX;
}

// Matches (input > level) * value.
static bool find_threshold(const al_step *step, float *level, float *value) {
  if (!has_form(step, AL_UINT8, 1, 4)) return false;
  const al_instruction *product = result_of(step, AL_OP_MULTIPLY);
  if (!product || !find_constant_byte(step, product->b, value)) return false;
  const al_instruction *test = writer(step, product->a, AL_OP_GREATER);
  return test && test->a == 0 && find_constant_byte(step, test->b, level);
}

static bool is_threshold_u8(const al_step *step) {
  float level, value;
  return find_threshold(step, &level, &value);
}

AL_INLINE void add_tile(const uint8_t *a, const uint8_t *b, uint8_t *target, ptrdiff_t x,
                        ptrdiff_t count) {
  tile_stage stages[2];
  a = readable(a + x, count, U8_TILE, 1, &stages[0]);
  b = readable(b + x, count, U8_TILE, 1, &stages[1]);
  vu8 sums[TILE_VECTORS];
  for (int v = 0; v < TILE_VECTORS; v++)
    sums[v] = u8_add_saturate(u8_load(a + v * U8_LANES), u8_load(b + v * U8_LANES));
  store_u8_tile(target + x, count, sums, TILE_VECTORS);
}

AL_INLINE void multiply_tile(const void *a, const void *b, void *target, ptrdiff_t x,
                             ptrdiff_t count) {
  vi16 left[TILE_VECTORS], right[TILE_VECTORS];
  load_i16_tile(a, AL_UINT8, x, count, left);
  load_i16_tile(b, AL_UINT8, x, count, right);
  for (int v = 0; v < TILE_VECTORS; v++) {
    const vi16 product = i16_multiply_add(i16_splat(0), left[v], right[v]);
    left[v] = i16_min_unsigned(product, i16_splat(UINT8_MAX));
  }
  store_i16_tile(target, AL_UINT8, x, count, left);
}

AL_INLINE void magnitude_tile(const void *a, const void *b, void *target, ptrdiff_t x,
                              ptrdiff_t count) {
  vi16 dx[TILE_VECTORS], dy[TILE_VECTORS];
  load_i16_tile(a, AL_INT16, x, count, dx);
  load_i16_tile(b, AL_INT16, x, count, dy);
  for (int v = 0; v < TILE_VECTORS; v++)
    dx[v] = i16_add_saturate(i16_abs_saturate(dx[v]), i16_abs_saturate(dy[v]));
  store_i16_tile(target, AL_INT16, x, count, dx);
}

AL_INLINE void threshold_tile(const uint8_t *source, vu8 level, vu8 value, uint8_t *target,
                              ptrdiff_t x, ptrdiff_t count) {
  tile_stage stage;
  source = readable(source + x, count, U8_TILE, 1, &stage);
  vu8 mask[TILE_VECTORS];
  for (int v = 0; v < TILE_VECTORS; v++)
    mask[v] = u8_where_greater(u8_load(source + v * U8_LANES), level, value);
  store_u8_tile(target + x, count, mask, TILE_VECTORS);
}

#define FOR_EACH_PAIR_OF_TILES(task, tile, function)                               \
  const ptrdiff_t length = al_row_length(&task->step->outputs[0]);                 \
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {                    \
    const void *a = al_row(&task->inputs[0], y), *b = al_row(&task->inputs[1], y); \
    void *target = al_row(&task->outputs[0], y);                                   \
    FOR_EACH_TILE(length, tile, function(a, b, target, x, count));                 \
  }

static void run_add(const al_task *task) { FOR_EACH_PAIR_OF_TILES(task, U8_TILE, add_tile); }
static void run_multiply(const al_task *task) {
  FOR_EACH_PAIR_OF_TILES(task, I16_TILE, multiply_tile);
}
static void run_magnitude(const al_task *task) {
  FOR_EACH_PAIR_OF_TILES(task, I16_TILE, magnitude_tile);
}

static void run_threshold(const al_task *task) {
  float level = 0, value = 0;
  find_threshold(task->step, &level, &value);
  // A whole number is above the level exactly when it is above the level's whole part.
  const vu8 levels = u8_splat((uint8_t)level), values = u8_splat((uint8_t)rintf(value));
  const ptrdiff_t length = al_row_length(&task->step->outputs[0]);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const uint8_t *source = al_row(&task->inputs[0], y);
    uint8_t *target = al_row(&task->outputs[0], y);
    FOR_EACH_TILE(length, U8_TILE, threshold_tile(source, levels, values, target, x, count));
  }
}
