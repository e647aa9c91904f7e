// Elementwise programs, interpreted a block at a time.
//
// A register is a block of floats, or of integers, small enough that all of them stay in the
// first-level cache. For each block of a row the inputs are converted into registers, each
// instruction runs as one tight loop, and the last register is converted into the output. So an
// instruction is decoded once for hundreds of elements, and the tensors are read and written once
// however long the program is.
//
// A tensor of the registers' type needs no conversion: its register is the tensor's own bytes. A
// constant, or an input of one pixel a row, is a run of its channels' values over and over, which
// is written once and entered at the block's first channel.
#include "primitives/kernel.h"
#include "primitives/tensor/elementwise/kernels/blocks.h"
#include "primitives/tensor/elementwise/kernels/bytes.h"
#include "primitives/tensor/elementwise/kernels/chain.h"
#include "primitives/tensor/elementwise/kernels/integer.h"
#include "primitives/tensor/elementwise/kernels/layers.h"
#include "primitives/tensor/elementwise/kernels/normalize.h"
#include "primitives/tensor/elementwise/kernels/quantized.h"
#include "primitives/tensor/elementwise/opcodes.h"

enum { MAX_REGISTERS = AL_MAX_INPUTS + AL_MAX_INSTRUCTIONS };

typedef enum {
  IN_TENSOR,     // an input that is read where it lies
  CONVERTED,     // an input that is loaded into scratch, block by block
  SPREAD,        // the same, but each element serves all the channels of a pixel
  INPUT_RUN,     // in scratch
  CONSTANT_RUN,  // in the state
  COMPUTED,      // in scratch
} register_kind;

typedef struct {
  register_kind kind;
  int32_t period;        // of a run
  int64_t element_size;  // of an input
  int64_t offset;        // bytes into scratch or the state
} register_place;

typedef struct {
  register_place registers[MAX_REGISTERS];
  int64_t writes_output_directly;
} program_state;

static bool fits_float_registers(al_dtype dtype) {
  return dtype == AL_FLOAT32 || al_dtype_size(dtype) <= 2;
}

static bool is_float_program(const al_step *step) {
  for (int i = 0; i < step->input_count; i++) {
    const al_dtype dtype = step->inputs[i].dtype;
    if (!fits_float_registers(dtype) && dtype != AL_INT32) return false;
  }
  return !step->elementwise.is_integer && fits_float_registers(step->outputs[0].dtype);
}

static bool is_integer_program(const al_step *step) {
  for (int i = 0; i < step->input_count; i++) {
    if (al_dtype_size(step->inputs[i].dtype) > LANE_BYTES) return false;
  }
  return step->elementwise.is_integer && al_dtype_size(step->outputs[0].dtype) <= LANE_BYTES;
}

static bool has_register_type(const al_step *step, const al_operand *operand) {
  return operand->dtype == (step->elementwise.is_integer ? AL_INT32 : AL_FLOAT32);
}

static register_place place_input(const al_step *step, int index) {
  const al_operand *input = &step->inputs[index];
  register_place place = {.period = 1, .element_size = (int32_t)al_dtype_size(input->dtype)};
  if (al_row_length(input) == al_row_length(&step->outputs[0])) {
    // Converting a register into the output reads whole tiles, which a tensor may not have.
    const bool is_last = step->elementwise.instruction_count == 0;
    const bool whole_tiles = al_row_length(input) % F32_TILE == 0;
    place.kind =
        has_register_type(step, input) && (whole_tiles || !is_last) ? IN_TENSOR : CONVERTED;
  } else if (al_width(input) == 1) {
    place.kind = INPUT_RUN;
    place.period = al_channels(input);
  } else {
    place.kind = SPREAD;
  }
  return place;
}

static al_kernel_needs lay_out(const al_step *step, program_state *state) {
  const al_elementwise *program = &step->elementwise;
  al_kernel_needs needs = {0};
  state->writes_output_directly = has_register_type(step, &step->outputs[0]);
  reserve(&needs.state_bytes, sizeof *state);
  for (int r = 0; r < step->input_count + program->instruction_count; r++) {
    register_place place = {.kind = COMPUTED, .period = 1};
    if (r < step->input_count) {
      place = place_input(step, r);
    } else if (program->instructions[r - step->input_count].opcode == AL_OP_CONSTANT) {
      place.kind = CONSTANT_RUN;
      place.period = program->instructions[r - step->input_count].b;
    }
    size_t *size = place.kind == CONSTANT_RUN ? &needs.state_bytes : &needs.scratch_bytes;
    if (place.kind != IN_TENSOR)
      place.offset = (int64_t)reserve(size, (BLOCK + (size_t)place.period - 1) * LANE_BYTES);
    state->registers[r] = place;
  }
  return needs;
}

static al_kernel_needs needs(const al_step *step) { return lay_out(step, &(program_state){0}); }

static void prepare(const al_step *step, void *memory) {
  const al_elementwise *program = &step->elementwise;
  program_state *state = memory;
  lay_out(step, state);
  for (int k = 0; k < program->instruction_count; k++) {
    const register_place *place = &state->registers[step->input_count + k];
    if (place->kind != CONSTANT_RUN) continue;
    uint8_t *run = (uint8_t *)memory + place->offset;
    memcpy(run, al_float_constants(step) + program->instructions[k].a,
           (size_t)place->period * LANE_BYTES);
    extend_run(run, place->period, BLOCK);
  }
}

static void load_input(const al_step *step, int index, const void *source, ptrdiff_t length,
                       void *block) {
  const al_dtype dtype = step->inputs[index].dtype;
  if (step->elementwise.is_integer) {
    load_integers(source, dtype, length, block);
  } else {
    load_floats(source, dtype, step->elementwise.input_affines[index], length, block);
  }
}

// Loads `length` elements from `x` on, of a row that has one value for each pixel of the output.
static void spread_input(const al_step *step, int index, const uint8_t *row, ptrdiff_t x,
                         ptrdiff_t length, uint8_t *block) {
  const ptrdiff_t channels = al_channels(&step->outputs[0]), first = x / channels;
  const ptrdiff_t count = (x + length - 1) / channels - first + 1;
  union {
    float floats[BLOCK];
    int32_t integers[BLOCK];
  } pixels;
  load_input(step, index, row + first * al_dtype_size(step->inputs[index].dtype), count, &pixels);
  for (ptrdiff_t pixel = 0, i = 0; pixel < count; pixel++) {
    const ptrdiff_t end = smaller(length, (first + pixel + 1) * channels - x);
    const int32_t bits = pixels.integers[pixel];
    for (; i < end; i++) memcpy(block + i * LANE_BYTES, &bits, LANE_BYTES);
  }
}

#define EXECUTE_FLOAT(opcode, formula)                               \
  case opcode:                                                       \
    FOR_BLOCK(result[x] = al_apply_float(opcode, a[x], b[x], c[x])); \
    break;

static void execute_float(al_opcode opcode, const float *a, const float *b, const float *c,
                          ptrdiff_t length, float *result) {
  switch (opcode) {
    AL_FLOAT_OPCODES(EXECUTE_FLOAT)
    default:
      break;
  }
}

#define EXECUTE_INTEGER(opcode, formula)                               \
  case opcode:                                                         \
    FOR_BLOCK(result[x] = al_apply_integer(opcode, a[x], b[x], c[x])); \
    break;

static void execute_integer(al_opcode opcode, const int32_t *a, const int32_t *b, const int32_t *c,
                            ptrdiff_t length, int32_t *result) {
  switch (opcode) {
    AL_INTEGER_OPCODES(EXECUTE_INTEGER)
    default:
      break;
  }
}

static const void *enter_run(const void *run, const register_place *place, ptrdiff_t x) {
  return (const uint8_t *)run + (place->period == 1 ? 0 : (int32_t)x % place->period) * LANE_BYTES;
}

// Computes `length` elements from `x` on, in the rows `sources` and `target`.
static void run_block(const al_task *task, const uint8_t *const *sources, void *target, ptrdiff_t x,
                      ptrdiff_t length) {
  const al_step *step = task->step;
  const al_elementwise *program = &step->elementwise;
  const program_state *state = task->state;
  const int last = step->input_count + program->instruction_count - 1;
  const void *registers[MAX_REGISTERS];
  for (int r = 0; r <= last; r++) {
    const register_place *place = &state->registers[r];
    if (place->kind == CONSTANT_RUN) {
      registers[r] = enter_run((const uint8_t *)state + place->offset, place, x);
      continue;
    }
    void *block = (uint8_t *)task->scratch + place->offset;
    registers[r] = block;
    if (place->kind == IN_TENSOR) {
      registers[r] = sources[r] + x * LANE_BYTES;
    } else if (place->kind == CONVERTED) {
      const bool is_narrow = place->element_size < LANE_BYTES;  // so not the output's own bytes
      if (r == last && state->writes_output_directly && is_narrow && length % F32_TILE == 0)
        registers[r] = block = target;
      load_input(step, r, sources[r] + x * place->element_size, length, block);
    } else if (place->kind == SPREAD) {
      spread_input(step, r, sources[r], x, length, block);
    } else if (place->kind == INPUT_RUN) {
      registers[r] = enter_run(block, place, x);
    } else {
      const al_instruction *now = &program->instructions[r - step->input_count];
      const void *a = registers[now->a], *b = registers[now->b], *c = registers[now->c];
      if (r == last && state->writes_output_directly) registers[r] = block = target;
      if (program->is_integer) {
        execute_integer(now->opcode, a, b, c, length, block);
      } else {
        execute_float(now->opcode, a, b, c, length, block);
      }
    }
  }
  if (program->is_integer) {
    store_integers(registers[last], length, step->outputs[0].dtype, target);
  } else {
    store_floats(registers[last], length, step->outputs[0].dtype, program->output_affine, target);
  }
}

static void run(const al_task *task) {
  const al_step *step = task->step;
  const program_state *state = task->state;
  const ptrdiff_t length = al_row_length(&step->outputs[0]);
  const size_t size = al_dtype_size(step->outputs[0].dtype);
  const uint8_t *sources[AL_MAX_INPUTS] = {0};
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    for (int i = 0; i < step->input_count; i++) {
      const register_place *place = &state->registers[i];
      const uint8_t *row = al_broadcast_row(task, i, y);
      if (place->kind == INPUT_RUN && row != sources[i]) {
        uint8_t *values = (uint8_t *)task->scratch + place->offset;
        load_input(step, i, row, place->period, values);
        extend_run(values, place->period, smaller(BLOCK, length));
      }
      sources[i] = row;
    }
    uint8_t *target = al_row(&task->outputs[0], y);
    for (ptrdiff_t x = 0; x < length; x += BLOCK)
      run_block(task, sources, target + x * size, x, smaller(BLOCK, length - x));
  }
}

const al_kernel AL_KERNELS(elementwise)[] = {
    AL_KERNEL("add_u8", is_add_u8, NULL, NULL, run_add),
    AL_KERNEL("bytes_u8", is_byte_program, NULL, NULL, run_bytes),
    AL_KERNEL("multiply_u8", is_multiply_u8, NULL, NULL, run_multiply),
    AL_KERNEL("scaled_product_u8", is_scaled_product_u8, NULL, NULL, run_scaled_product),
    AL_KERNEL("magnitude_l1_i16", is_magnitude_l1_i16, NULL, NULL, run_magnitude),
    AL_KERNEL("threshold_u8", is_threshold_u8, NULL, NULL, run_threshold),
    AL_KERNEL("threshold_i16", is_threshold_i16, NULL, NULL, run_threshold),
    AL_KERNEL("add_q8", is_add_q8, NULL, NULL, run_add_q8),
    AL_KERNEL("quantize_f32", is_quantize_f32, NULL, NULL, run_quantize),
    AL_KERNEL("dequantize_f32", is_dequantize_f32, NULL, NULL, run_dequantize),
    AL_KERNEL("activation_f32", is_activation_f32, NULL, NULL, run_activation),
    AL_KERNEL("add_f32", is_add_f32, NULL, NULL, run_add_f32),
    AL_KERNEL("magnitude_f32", is_magnitude_f32, NULL, NULL, run_magnitude_f32),
    AL_KERNEL("normalize_u8", is_normalize_u8, normalize_needs, prepare_normalize, run_normalize),
    AL_KERNEL("xor_u8", is_xor_u8, NULL, NULL, run_xor),
    AL_KERNEL("elementwise_chain", is_chain, chain_needs, prepare_chain, run_chain),
    AL_KERNEL("elementwise", is_float_program, needs, prepare, run),
    AL_KERNEL("elementwise_i32", is_integer_program, needs, prepare, run),
    {0},
};
