// Elementwise programs, interpreted a block at a time.
//
// A register is a block of floats, small enough that all of them stay in the first-level cache. For
// each block of a row the inputs are converted into registers, each instruction runs as one tight
// loop, and the last register is converted into the output. So an instruction is decoded once for
// hundreds of elements, and the tensors are read and written once however long the program is.
//
// A float32 tensor needs no conversion: its register is the tensor's own bytes. A constant's
// register is a run of its channels' values that `prepare` wrote, entered at the block's first
// channel.
#include "cpu/kernels/elementwise_integer.h"
#include "cpu/kernels/tiles.h"

enum { BLOCK = 256 };

static bool fits_a_register(al_dtype dtype) {
  return dtype == AL_FLOAT32 || (dtype != AL_FLOAT16 && al_dtype_size(dtype) <= 2);
}

static bool accepts(const al_step *step) {
  for (int i = 0; i < step->input_count; i++) {
    if (!fits_a_register(step->inputs[i].dtype)) return false;
  }
  return fits_a_register(step->outputs[0].dtype);
}

static ptrdiff_t run_length(const al_instruction *instruction) {
  return instruction->opcode == AL_OP_CONSTANT
             ? round_up(BLOCK + (ptrdiff_t)instruction->b - 1, F32_TILE)
             : 0;
}

static al_kernel_needs needs(const al_step *step) {
  const al_elementwise *program = &step->elementwise;
  size_t floats = 0;
  for (int k = 0; k < program->instruction_count; k++)
    floats += (size_t)run_length(&program->instructions[k]);
  const size_t registers = (size_t)(step->input_count + program->instruction_count);
  return (al_kernel_needs){.state_bytes = floats * sizeof(float),
                           .scratch_bytes = registers * BLOCK * sizeof(float)};
}

static void prepare(const al_step *step, void *state) {
  const al_elementwise *program = &step->elementwise;
  float *next = state;
  for (int k = 0; k < program->instruction_count; k++) {
    const al_instruction *instruction = &program->instructions[k];
    for (ptrdiff_t i = 0; i < run_length(instruction); i++) {
      *next++ = program->constants[instruction->a + i % instruction->b];
    }
  }
}

AL_INLINE void load_tile(const void *source, al_dtype dtype, float *block, ptrdiff_t x,
                         ptrdiff_t count) {
  vf32 values[TILE_VECTORS];
  load_f32_tile(source, dtype, x, count, values);
  store_f32_tile(block, AL_FLOAT32, x, F32_TILE, values);
}

// The rarer types are left to the compiler's vectoriser.
static void load_block(const void *source, al_dtype dtype, ptrdiff_t length,
                       float *restrict block) {
  switch (dtype) {
    case AL_UINT8:
      FOR_EACH_TILE(length, F32_TILE, load_tile(source, AL_UINT8, block, x, count));
      return;
    case AL_INT16:
      FOR_EACH_TILE(length, F32_TILE, load_tile(source, AL_INT16, block, x, count));
      return;
    case AL_FLOAT32:
      FOR_EACH_TILE(length, F32_TILE, load_tile(source, AL_FLOAT32, block, x, count));
      return;
    case AL_INT8:
      for (ptrdiff_t x = 0; x < length; x++) block[x] = ((const int8_t *)source)[x];
      break;
    case AL_UINT16:
      for (ptrdiff_t x = 0; x < length; x++) block[x] = ((const uint16_t *)source)[x];
      break;
    default:
      for (ptrdiff_t x = 0; x < length; x++) block[x] = ((const uint8_t *)source)[x] != 0;
  }
  for (ptrdiff_t x = length; x % F32_TILE; x++) block[x] = 0;
}

AL_INLINE vf32 load_rounded(const float *p, float low, float high) {
  return f32_round(f32_clamp(f32_load(p), low, high));
}

AL_INLINE void store_tile(const float *block, void *target, al_dtype dtype, ptrdiff_t x,
                          ptrdiff_t count) {
  const float low = dtype == AL_UINT8 ? 0 : INT16_MIN,
              high = dtype == AL_UINT8 ? UINT8_MAX : INT16_MAX;
  vf32 values[TILE_VECTORS];
  for (int v = 0; v < TILE_VECTORS; v++)
    values[v] = load_rounded(block + x + v * F32_LANES, low, high);
  store_f32_tile(target, dtype, x, count, values);
}

static void round_block(const float *block, ptrdiff_t length, float low, float high,
                        float *rounded) {
  for (ptrdiff_t x = 0; x < length; x += F32_LANES)
    f32_store(rounded + x, load_rounded(block + x, low, high));
}

static void store_block(const float *block, ptrdiff_t length, al_dtype dtype, void *target) {
  float rounded[BLOCK];
  switch (dtype) {
    case AL_UINT8:
      FOR_EACH_TILE(length, F32_TILE, store_tile(block, target, AL_UINT8, x, count));
      break;
    case AL_INT16:
      FOR_EACH_TILE(length, F32_TILE, store_tile(block, target, AL_INT16, x, count));
      break;
    case AL_FLOAT32:
      if (block != target) memcpy(target, block, (size_t)length * sizeof *block);
      break;
    case AL_INT8:
      round_block(block, length, INT8_MIN, INT8_MAX, rounded);
      for (ptrdiff_t x = 0; x < length; x++) ((int8_t *)target)[x] = (int8_t)rounded[x];
      break;
    case AL_UINT16:
      round_block(block, length, 0, UINT16_MAX, rounded);
      for (ptrdiff_t x = 0; x < length; x++) ((uint16_t *)target)[x] = (uint16_t)rounded[x];
      break;
    default:
      for (ptrdiff_t x = 0; x < length; x++) ((uint8_t *)target)[x] = block[x] != 0;
  }
}

AL_INLINE vf32 apply(al_opcode opcode, vf32 a, vf32 b) {
  switch (opcode) {
    case AL_OP_ADD:
      return f32_add(a, b);
    case AL_OP_SUBTRACT:
      return f32_subtract(a, b);
    case AL_OP_MULTIPLY:
      return f32_multiply(a, b);
    case AL_OP_DIVIDE:
      return f32_divide(a, b);
    case AL_OP_ABS:
      return f32_abs(a);
    case AL_OP_SQRT:
      return f32_sqrt(a);
    default:
      return f32_greater(a, b);
  }
}

AL_INLINE void apply_to_block(al_opcode opcode, const float *a, const float *b, ptrdiff_t length,
                              float *result) {
  for (ptrdiff_t x = 0; x < length; x += F32_TILE) {
    vf32 left[TILE_VECTORS], right[TILE_VECTORS];
    load_f32_tile(a, AL_FLOAT32, x, F32_TILE, left);
    load_f32_tile(b, AL_FLOAT32, x, F32_TILE, right);
    for (int v = 0; v < TILE_VECTORS; v++) left[v] = apply(opcode, left[v], right[v]);
    store_f32_tile(result, AL_FLOAT32, x, F32_TILE, left);
  }
}

static void execute(const al_instruction *instruction, const float *const *registers,
                    ptrdiff_t length, float *result) {
  const float *a = registers[instruction->a];
  const int32_t b = instruction->b;
  switch (instruction->opcode) {
    case AL_OP_ADD:
      apply_to_block(AL_OP_ADD, a, registers[b], length, result);
      break;
    case AL_OP_SUBTRACT:
      apply_to_block(AL_OP_SUBTRACT, a, registers[b], length, result);
      break;
    case AL_OP_MULTIPLY:
      apply_to_block(AL_OP_MULTIPLY, a, registers[b], length, result);
      break;
    case AL_OP_DIVIDE:
      apply_to_block(AL_OP_DIVIDE, a, registers[b], length, result);
      break;
    case AL_OP_ABS:
      apply_to_block(AL_OP_ABS, a, a, length, result);
      break;
    case AL_OP_SQRT:
      apply_to_block(AL_OP_SQRT, a, a, length, result);
      break;
    default:
      apply_to_block(AL_OP_GREATER, a, registers[b], length, result);
  }
}

// Computes `length` elements from `x` on, in the rows `sources` and `target`.
static void run_block(const al_task *task, const uint8_t *const *sources, uint8_t *target,
                      ptrdiff_t x, ptrdiff_t length) {
  const al_step *step = task->step;
  const al_elementwise *program = &step->elementwise;
  const al_dtype output_type = step->outputs[0].dtype;
  // Instructions work on whole tiles, so a row's ragged end has to go through scratch.
  const bool whole_tiles = length % F32_TILE == 0;
  const float *registers[AL_MAX_INPUTS + AL_MAX_INSTRUCTIONS], *last = NULL;
  const float *constants = task->state;
  float *spare = task->scratch;

  for (int i = 0; i < step->input_count; i++, spare += BLOCK) {
    const al_dtype dtype = step->inputs[i].dtype;
    const void *source = sources[i] + x * al_dtype_size(dtype);
    const bool direct = dtype == AL_FLOAT32 && whole_tiles;
    if (!direct) load_block(source, dtype, length, spare);
    registers[i] = last = direct ? source : spare;
  }
  target += x * al_dtype_size(output_type);
  for (int k = 0; k < program->instruction_count; k++, spare += BLOCK) {
    const al_instruction *instruction = &program->instructions[k];
    if (instruction->opcode == AL_OP_CONSTANT) {
      last = constants + (instruction->b == 1 ? 0 : (int32_t)x % instruction->b);
      constants += run_length(instruction);
    } else {
      const bool direct =
          k == program->instruction_count - 1 && output_type == AL_FLOAT32 && whole_tiles;
      float *result = direct ? (float *)target : spare;
      execute(instruction, registers, length, result);
      last = result;
    }
    registers[step->input_count + k] = last;
  }
  store_block(last, length, output_type, target);
}

static void run(const al_task *task) {
  const ptrdiff_t length = al_row_length(&task->step->outputs[0]);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const uint8_t *sources[AL_MAX_INPUTS];
    for (int i = 0; i < task->step->input_count; i++) sources[i] = al_row(&task->inputs[i], y);
    uint8_t *target = al_row(&task->outputs[0], y);
    for (ptrdiff_t x = 0; x < length; x += BLOCK)
      run_block(task, sources, target, x, smaller(BLOCK, length - x));
  }
}

const al_kernel AL_KERNELS(elementwise)[] = {
    {"add_u8", AL_PRIMITIVE_ELEMENTWISE, is_add_u8, .run = run_add},
    {"multiply_u8", AL_PRIMITIVE_ELEMENTWISE, is_multiply_u8, .run = run_multiply},
    {"magnitude_l1_i16", AL_PRIMITIVE_ELEMENTWISE, is_magnitude_l1_i16, .run = run_magnitude},
    {"threshold_u8", AL_PRIMITIVE_ELEMENTWISE, is_threshold_u8, .run = run_threshold},
    {"elementwise", AL_PRIMITIVE_ELEMENTWISE, accepts, needs, prepare, run},
    {0},
};
