// Turns an elementwise program into the links of a chain, which chain.h follows.
#pragma once

#include "primitives/loops/tiles.h"
#include "primitives/tensor/elementwise/program.h"

// The tile takes half of the vector registers.
enum { CHAIN_VECTORS = VECTOR_REGISTERS / 2 };

enum {
  CHAIN_TILE = CHAIN_VECTORS * F32_LANES,
  CHAIN_VALUES = AL_MAX_INPUTS + AL_MAX_INSTRUCTIONS,
  MAX_LINKS = 4 * CHAIN_VALUES,
};

// What a link does with the tile at hand. A store ends the chain.
typedef enum {
  NO_ACTION,
  LOAD_U8,
  LOAD_I8,
  LOAD_I16,
  LOAD_U16,
  LOAD,
  SAVE,
  ADD,
  SUBTRACT,
  SUBTRACT_FROM,
  MULTIPLY,
  SQUARE,
  DIVIDE,
  DIVIDE_INTO,
  GREATER,
  LESS,
  EQUAL,
  MINIMUM,
  MAXIMUM,
  ABS,
  SQRT,
  HARD_SWISH,
  LOGISTIC,
  ERF,
  CLAMP,
  SELECT,
  STORE,
  STORE_U8,
  STORE_QUANTIZED_U8,
  STORE_I8,
  STORE_I16,
} link_action;

// An opcode's number of operands, and its action with the first of them at hand or the second.
static const struct {
  int32_t operands;
  link_action on_first, on_second;
} chain_actions[AL_OP_COUNT] = {
    [AL_OP_ADD] = {2, ADD, ADD},
    [AL_OP_SUBTRACT] = {2, SUBTRACT, SUBTRACT_FROM},
    [AL_OP_MULTIPLY] = {2, MULTIPLY, MULTIPLY},
    [AL_OP_DIVIDE] = {2, DIVIDE, DIVIDE_INTO},
    [AL_OP_GREATER] = {2, GREATER, LESS},
    [AL_OP_EQUAL] = {2, EQUAL, EQUAL},
    [AL_OP_MINIMUM] = {2, MINIMUM, MINIMUM},
    [AL_OP_MAXIMUM] = {2, MAXIMUM, MAXIMUM},
    [AL_OP_ABS] = {1, ABS, NO_ACTION},
    [AL_OP_SQRT] = {1, SQRT, NO_ACTION},
    [AL_OP_HARD_SWISH] = {1, HARD_SWISH, NO_ACTION},
    [AL_OP_LOGISTIC] = {1, LOGISTIC, NO_ACTION},
    [AL_OP_ERF] = {1, ERF, NO_ACTION},
    [AL_OP_CLAMP] = {3, CLAMP, NO_ACTION},
    [AL_OP_SELECT] = {3, SELECT, NO_ACTION},
};

// The blocks that operands lie in: each input, then these. The last two are the state and scratch
// again, entered at the tile's first channel.
enum {
  IN_OUTPUT = AL_MAX_INPUTS,
  IN_STATE,
  IN_SCRATCH,
  IN_STATE_CHANNELS,
  IN_SCRATCH_CHANNELS,
  BASE_COUNT
};

typedef struct {
  int16_t base;
  int16_t size;    // of an element of a tensor; 0 for the other blocks, which all tiles share
  int32_t offset;  // bytes
} link_operand;

typedef struct {
  link_action action;
  link_operand first, second;
} chain_link;

// Each constant follows it, repeated to fill a tile.
typedef struct {
  chain_link links[MAX_LINKS];
  int32_t period, phase_step;  // the channels, and how many of them a tile moves on
  int16_t zero_point;          // of the output
} chain_state;

static bool is_chained_type(al_dtype dtype) {
  return dtype == AL_FLOAT32 || dtype == AL_UINT8 || dtype == AL_INT8 || dtype == AL_INT16;
}

// Such an input is first written out in scratch as floats, as a constant is in the state.
static bool is_one_pixel(const al_step *step, int32_t index) {
  const al_operand *input = &step->inputs[index], *output = &step->outputs[0];
  return al_height(input) == 1 && al_width(input) == 1 &&
         (al_height(output) > 1 || al_row_length(input) < al_row_length(output));
}

// An input of one row breaks a run after every row, which only long rows repay.
static bool is_chained_input(const al_step *step, int32_t index) {
  const al_operand *input = &step->inputs[index], *output = &step->outputs[0];
  const bool has_chained_type = is_chained_type(input->dtype) || input->dtype == AL_UINT16;
  if (is_one_pixel(step, index)) return has_chained_type || input->dtype == AL_INT32;
  return has_chained_type && al_row_length(input) == al_row_length(output) &&
         (al_height(input) == al_height(output) || al_row_length(output) >= 4 * CHAIN_TILE);
}

// Scratch has a tile for each of the program's registers. A ragged tile passes through those that
// follow: one for the output, and one for each input. Then come the inputs of one pixel.
static int32_t first_stage(const al_step *step) {
  return step->input_count + step->elementwise.instruction_count;
}

static size_t repeated_pixel_offset(const al_step *step, int32_t index) {
  size_t bytes = (size_t)(first_stage(step) + 1 + step->input_count) * CHAIN_TILE * sizeof(float);
  for (int32_t i = 0; i < index; i++) {
    if (is_one_pixel(step, i))
      reserve(&bytes, (size_t)(CHAIN_TILE + al_channels(&step->inputs[i])) * sizeof(float));
  }
  return bytes;
}

static bool is_chain(const al_step *step) {
  const al_elementwise *program = &step->elementwise;
  const al_operand *output = &step->outputs[0];
  for (int i = 0; i < step->input_count; i++) {
    if (!is_chained_input(step, i)) return false;
  }
  for (int k = 0; k < program->instruction_count; k++) {
    const al_opcode opcode = program->instructions[k].opcode;
    if (opcode != AL_OP_CONSTANT && !chain_actions[opcode].operands) return false;
  }
  return !program->is_integer && is_chained_type(output->dtype) &&
         (output->dtype != AL_INT16 || program->output_affine.factor == 0) &&
         al_channels(output) <= UINT16_MAX;
}

typedef struct {
  const al_step *step;
  chain_state *state;  // NULL while it only counts the bytes
  size_t bytes;
  chain_link links[MAX_LINKS];
  int32_t count;
  int32_t at_hand;                    // the program's register that the tile holds, or -1
  link_operand places[CHAIN_VALUES];  // where each register is, if it is in memory
  bool fetched[CHAIN_VALUES];         // whether a link reads it there
} linker;

static void add_link(linker *chain, link_action action, link_operand operand) {
  chain->links[chain->count++] = (chain_link){action, operand, operand};
}

static link_operand add_constant(linker *chain, const float *values, int32_t period) {
  const size_t count = CHAIN_TILE + (size_t)period - 1,
               offset = reserve(&chain->bytes, count * sizeof(float));
  for (size_t i = 0; chain->state && i < count; i++)
    ((float *)at(chain->state, offset))[i] = values[i % (size_t)period];
  return (link_operand){period > 1 ? IN_STATE_CHANNELS : IN_STATE, 0, (int32_t)offset};
}

static link_operand fetch(linker *chain, int32_t value) {
  chain->fetched[value] = true;
  return chain->places[value];
}

static void take_in_hand(linker *chain, int32_t value) {
  if (chain->at_hand != value) add_link(chain, LOAD, fetch(chain, value));
}

// Every value is saved for now. `link_program` drops the saves that nothing fetches.
static void finish_value(linker *chain, int32_t value) {
  chain->at_hand = value;
  chain->places[value] = (link_operand){IN_SCRATCH, 0, value * CHAIN_TILE * (int32_t)sizeof(float)};
  add_link(chain, SAVE, chain->places[value]);
}

static void link_input(linker *chain, int32_t index) {
  const al_dtype dtype = chain->step->inputs[index].dtype;
  const al_affine affine = chain->step->elementwise.input_affines[index];
  if (is_one_pixel(chain->step, index)) {
    const int16_t base =
        al_channels(&chain->step->inputs[index]) > 1 ? IN_SCRATCH_CHANNELS : IN_SCRATCH;
    chain->places[index] =
        (link_operand){base, 0, (int32_t)repeated_pixel_offset(chain->step, index)};
    return;
  }
  chain->places[index] = (link_operand){(int16_t)index, (int16_t)al_dtype_size(dtype), 0};
  if (dtype == AL_FLOAT32) return;
  add_link(chain,
           dtype == AL_UINT8   ? LOAD_U8
           : dtype == AL_INT8  ? LOAD_I8
           : dtype == AL_INT16 ? LOAD_I16
                               : LOAD_U16,
           chain->places[index]);
  if (affine.factor != 0) {
    const float zero_point = (float)affine.zero_point;
    if (zero_point != 0) add_link(chain, SUBTRACT, add_constant(chain, &zero_point, 1));
    add_link(chain, MULTIPLY, add_constant(chain, &affine.factor, 1));
  }
  finish_value(chain, index);
}

static void link_instruction(linker *chain, al_instruction now, int32_t value) {
  if (now.opcode == AL_OP_CONSTANT) {
    chain->places[value] = add_constant(chain, al_float_constants(chain->step) + now.a, now.b);
    return;
  }
  const int32_t operands = chain_actions[now.opcode].operands;
  if (operands == 2 && chain->at_hand == now.b && now.a != now.b) {
    add_link(chain, chain_actions[now.opcode].on_second, fetch(chain, now.a));
  } else {
    const bool squares = now.opcode == AL_OP_MULTIPLY && now.a == now.b;
    take_in_hand(chain, now.a);
    add_link(chain, squares ? SQUARE : chain_actions[now.opcode].on_first,
             operands == 1 || squares ? chain->places[now.a] : fetch(chain, now.b));
    if (operands == 3) chain->links[chain->count - 1].second = fetch(chain, now.c);
  }
  finish_value(chain, value);
}

static void link_output(linker *chain, int32_t value) {
  const al_dtype dtype = chain->step->outputs[0].dtype;
  const al_affine affine = chain->step->elementwise.output_affine;
  const bool quantizes = affine.factor != 0;
  take_in_hand(chain, value);
  if (quantizes) add_link(chain, MULTIPLY, add_constant(chain, &affine.factor, 1));
  const link_action store = dtype == AL_FLOAT32 ? STORE
                            : dtype == AL_INT16 ? STORE_I16
                            : dtype == AL_INT8  ? STORE_I8
                            : quantizes         ? STORE_QUANTIZED_U8
                                                : STORE_U8;
  add_link(chain, store, (link_operand){IN_OUTPUT, (int16_t)al_dtype_size(dtype), 0});
}

// Returns the bytes of the state, and writes it unless it is NULL.
static size_t link_program(const al_step *step, chain_state *state) {
  const al_elementwise *program = &step->elementwise;
  linker chain = {.step = step, .state = state, .at_hand = -1};
  reserve(&chain.bytes, sizeof *state);
  // The first input comes last, since the first instruction is the likeliest to want it at hand.
  for (int32_t i = step->input_count - 1; i >= 0; i--) link_input(&chain, i);
  for (int32_t k = 0; k < program->instruction_count; k++)
    link_instruction(&chain, program->instructions[k], step->input_count + k);
  link_output(&chain, step->input_count + program->instruction_count - 1);
  if (!state) return chain.bytes;
  const int32_t channels = al_channels(&step->outputs[0]);
  const int32_t zero_point =
      program->output_affine.factor != 0 ? program->output_affine.zero_point : 0;
  state->period = channels;
  state->phase_step = CHAIN_TILE % channels;
  state->zero_point = (int16_t)zero_point;
  for (int32_t i = 0, kept = 0; i < chain.count; i++) {
    const chain_link link = chain.links[i];
    if (link.action != SAVE ||
        chain.fetched[link.first.offset / (CHAIN_TILE * (int32_t)sizeof(float))])
      state->links[kept++] = link;
  }
  return chain.bytes;
}
