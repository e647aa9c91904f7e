// Elementwise programs of simple arithmetic, interpreted with the value at hand in registers.
//
// `prepare` turns the program into links. Each changes one tile of floats that stays in the
// processor's registers, and takes any other operand from memory. So a value that only the next
// instruction reads is never stored, and reading, computing and writing overlap.
#pragma once

#include "primitives/loops/activations.h"
#include "primitives/loops/contiguous_rows.h"
#include "primitives/tensor/elementwise/kernels/chain_compiler.h"
#include "simd/pixels.h"

typedef uint8_t chain_tile[CHAIN_TILE * sizeof(float)];

// Scratch has a tile for each of the program's registers. A ragged last tile passes through those
// that follow: one for the output, and one for each input.
static int32_t first_stage(const al_step *step) {
  return step->input_count + step->elementwise.instruction_count;
}

static al_kernel_needs chain_needs(const al_step *step) {
  return (al_kernel_needs){
      .state_bytes = link_program(step, NULL),
      .scratch_bytes = (size_t)(first_stage(step) + 1 + step->input_count) * sizeof(chain_tile)};
}

static void prepare_chain(const al_step *step, void *state) { link_program(step, state); }

AL_INLINE vu8 quantized_bytes(const vf32 *values, vi16 zero_point, bool is_signed) {
  const vi16 low = i16_add_saturate(i16_round(values[0], values[1]), zero_point),
             high = i16_add_saturate(i16_round(values[2], values[3]), zero_point);
  return is_signed ? i8_from_i16(low, high) : u8_from_i16(low, high);
}

AL_INLINE vf32 clamped(vf32 value, vf32 low, vf32 high) {
  return f32_lower(high, f32_higher(low, value));
}

AL_INLINE uint8_t *locate(uint8_t *const *bases, link_operand operand, ptrdiff_t x) {
  return bases[operand.base] + operand.offset + x * operand.size;
}

#define EVERY(step, statement) \
  _Pragma("GCC unroll 16") for (int v = 0; v < CHAIN_VECTORS; v += (step)) statement
#define SET(value)             \
  EVERY(1, held[v] = (value)); \
  continue
#define FIRST f32_load((const float *)first + v * F32_LANES)
#define SECOND f32_load((const float *)second + v * F32_LANES)

// `bases` has the inputs and the output at the first of `length` elements, which are whole tiles.
// `phase` is that element's channel.
__attribute__((noinline)) static void follow_links(const chain_state *state, uint8_t **bases,
                                                   ptrdiff_t length, ptrdiff_t phase) {
  vf32 held[CHAIN_VECTORS];
  EVERY(1, held[v] = f32_splat(0));
  ptrdiff_t x = 0;
  bases[IN_CHANNELS] = bases[IN_STATE] + phase * (ptrdiff_t)sizeof(float);
  for (const chain_link *next = state->links;;) {
    const chain_link *link = next++;
    uint8_t *const first = locate(bases, link->first, x);
    switch (link->action) {
      case LOAD_U8:
        SET(f32_load_u8(first + v * F32_LANES));
      case LOAD_I8:
        SET(f32_load_i8((int8_t *)first + v * F32_LANES));
      case LOAD_I16:
        SET(f32_load_i16((int16_t *)first + v * F32_LANES));
      case LOAD:
        SET(FIRST);
      case SAVE:
        EVERY(1, f32_store((float *)first + v * F32_LANES, held[v]));
        continue;
      case ADD:
        SET(f32_add(held[v], FIRST));
      case SUBTRACT:
        SET(f32_subtract(held[v], FIRST));
      case SUBTRACT_FROM:
        SET(f32_subtract(FIRST, held[v]));
      case MULTIPLY:
        SET(f32_multiply(held[v], FIRST));
      case SQUARE:
        SET(f32_multiply(held[v], held[v]));
      case DIVIDE:
        SET(f32_divide(held[v], FIRST));
      case DIVIDE_INTO:
        SET(f32_divide(FIRST, held[v]));
      case GREATER:
        SET(f32_greater(held[v], FIRST));
      case LESS:
        SET(f32_greater(FIRST, held[v]));
      case EQUAL:
        SET(f32_equal(held[v], FIRST));
      case MINIMUM:
        SET(f32_minimum(held[v], FIRST));
      case MAXIMUM:
        SET(f32_maximum(held[v], FIRST));
      case ABS:
        SET(f32_abs(held[v]));
      case SQRT:
        SET(f32_sqrt(held[v]));
      case HARD_SWISH:
        SET(hard_swish(held[v]));
      case CLAMP: {
        const uint8_t *second = locate(bases, link->second, x);
        SET(clamped(held[v], FIRST, SECOND));
      }
      case SELECT: {
        const uint8_t *second = locate(bases, link->second, x);
        SET(f32_select(held[v], FIRST, SECOND));
      }
      case STORE:
        EVERY(1, f32_store((float *)first + v * F32_LANES, held[v]));
        break;
      case STORE_U8:
        EVERY(4, u8_store(first + v * F32_LANES, u8_round(held + v)));
        break;
      case STORE_QUANTIZED_U8: {
        const vi16 zero_point = i16_splat(state->zero_point);
        EVERY(4, u8_store(first + v * F32_LANES, quantized_bytes(held + v, zero_point, false)));
        break;
      }
      case STORE_I8: {
        const vi16 zero_point = i16_splat(state->zero_point);
        EVERY(4, u8_store(first + v * F32_LANES, quantized_bytes(held + v, zero_point, true)));
        break;
      }
      case STORE_I16:
        EVERY(2, i16_store((int16_t *)first + v * F32_LANES, i16_round(held[v], held[v + 1])));
        break;
      default:
        __builtin_unreachable();
    }
    if ((x += CHAIN_TILE) == length) return;
    phase += state->phase_step;
    if (phase >= state->period) phase -= state->period;
    bases[IN_CHANNELS] = bases[IN_STATE] + phase * (ptrdiff_t)sizeof(float);
    next = state->links;
  }
}

#undef EVERY
#undef SET
#undef FIRST
#undef SECOND

static void run_chain(const al_task *task) {
  const al_step *step = task->step;
  const chain_state *state = task->state;
  chain_tile *stages = (chain_tile *)task->scratch + first_stage(step);
  uint8_t *bases[BASE_COUNT] = {[IN_STATE] = (uint8_t *)state, [IN_SCRATCH] = task->scratch};
  FOR_EACH_RUN(task) {
    const ptrdiff_t length = rows * al_row_length(&step->outputs[0]), left = length % CHAIN_TILE,
                    whole = length - left;
    uint8_t *target = bases[IN_OUTPUT] = al_row(&task->outputs[0], y);
    for (int i = 0; i < step->input_count; i++) bases[i] = al_row(&task->inputs[i], y);
    if (whole) follow_links(state, bases, whole, 0);
    if (!left) continue;
    for (int i = 0; i < step->input_count; i++) {
      const size_t size = al_dtype_size(step->inputs[i].dtype);
      uint8_t *stage = memset(stages[1 + i], 0, CHAIN_TILE * size);
      bases[i] = memcpy(stage, bases[i] + (size_t)whole * size, (size_t)left * size);
    }
    bases[IN_OUTPUT] = stages[0];
    follow_links(state, bases, CHAIN_TILE, whole % state->period);
    const size_t size = al_dtype_size(step->outputs[0].dtype);
    memcpy(target + (size_t)whole * size, stages[0], (size_t)left * size);
  }
}
