// The programs that are a network's plainest layers, each as one loop: an activation, a sum, and
// quantising or its reverse. They have so little arithmetic that interpreting it would take longer.
//
// A long run starts with a short tile, after which its floats are aligned. No tile overlaps
// another, so the output may be an input.
#pragma once

#include "primitives/tensor/elementwise/kernels/blocks.h"
#include "primitives/tensor/elementwise/kernels/chain.h"
#include "primitives/tensor/elementwise/kernels/integer.h"
#include "primitives/tensor/elementwise/kernels/quantized.h"

typedef enum {
  LIMIT_LAYER,
  HARD_SWISH_LAYER,
  LOGISTIC_LAYER,
  SUM_LAYER,
  QUANTIZE_LAYER,
  DEQUANTIZE_LAYER
} layer_kind;

typedef struct {
  layer_kind kind;
  al_dtype from, to;
  float low, high;
  al_affine affine;
} layer;

// Matches the input held between two constants, or above one.
static bool find_limits(const al_step *step, float *low, float *high) {
  const al_instruction *raised = result_of(step, AL_OP_MAXIMUM),
                       *held = result_of(step, AL_OP_CLAMP);
  *high = INFINITY;
  if (raised) return raised->a == 0 && find_constant(step, raised->b, -INFINITY, INFINITY, low);
  return held && held->a == 0 && find_constant(step, held->b, -INFINITY, INFINITY, low) &&
         find_constant(step, held->c, *low, INFINITY, high);
}

static bool is_activation_f32(const al_step *step) {
  const int32_t count = step->elementwise.instruction_count;
  float low, high;
  if (!has_form(step, AL_FLOAT32, AL_FLOAT32, 1, count)) return false;
  return count == 1 ? result_of(step, AL_OP_HARD_SWISH) || result_of(step, AL_OP_LOGISTIC)
                    : find_limits(step, &low, &high);
}

static bool is_add_f32(const al_step *step) {
  const al_instruction *sum = result_of(step, AL_OP_ADD);
  return has_form(step, AL_FLOAT32, AL_FLOAT32, 2, 1) && sum && are_both_inputs(sum->a, sum->b);
}

static bool only_converts(const al_step *step) {
  return step->elementwise.instruction_count == 0 && step->input_count == 1 && !al_broadcasts(step);
}

static bool is_quantize_f32(const al_step *step) {
  return only_converts(step) && step->inputs[0].dtype == AL_FLOAT32 &&
         is_byte(step->outputs[0].dtype) && step->elementwise.output_affine.factor != 0;
}

static bool is_dequantize_f32(const al_step *step) {
  return only_converts(step) && is_byte(step->inputs[0].dtype) &&
         step->outputs[0].dtype == AL_FLOAT32 && step->elementwise.input_affines[0].factor != 0;
}

AL_INLINE void layer_tile(layer work, const void *a, const void *b, void *target, ptrdiff_t x,
                          ptrdiff_t count) {
  vf32 values[TILE_VECTORS], others[TILE_VECTORS];
  load_f32_tile(a, work.from, x, count, values);
  if (work.kind == SUM_LAYER) load_f32_tile(b, work.from, x, count, others);
  if (work.kind == LOGISTIC_LAYER) logistic_tile(values);
  UNROLLED for (int v = 0; v < TILE_VECTORS; v++) {
    if (work.kind == LIMIT_LAYER)
      values[v] = f32_limit(values[v], f32_splat(work.low), f32_splat(work.high));
    if (work.kind == HARD_SWISH_LAYER) values[v] = hard_swish(values[v]);
    if (work.kind == SUM_LAYER) values[v] = f32_add(values[v], others[v]);
    if (work.kind == QUANTIZE_LAYER)
      values[v] = f32_multiply(values[v], f32_splat(work.affine.factor));
    if (work.kind == DEQUANTIZE_LAYER) values[v] = dequantized(values[v], work.affine);
  }
  if (work.kind == QUANTIZE_LAYER) {
    const vu8 bytes =
        quantized_bytes(values, i16_splat((int16_t)work.affine.zero_point), work.to == AL_INT8);
    store_u8_tile((uint8_t *)target + x, count, &bytes, 1);
  } else {
    store_f32_tile(target, AL_FLOAT32, x, count, values);
  }
}

AL_INLINE void run_layer(const al_task *task, layer work) {
  const al_rows *second = &task->inputs[task->step->input_count - 1];
  FOR_EACH_RUN(task) {
    const ptrdiff_t length = rows * al_row_length(&task->step->outputs[0]);
    const void *a = al_row(&task->inputs[0], y), *b = al_row(second, y);
    void *target = al_row(&task->outputs[0], y);
    const ptrdiff_t head =
        length < 32 * F32_TILE ? 0 : floats_to_alignment(work.to == AL_FLOAT32 ? target : a);
    if (head) layer_tile(work, a, b, target, 0, head);
    FOR_EACH_TILE(length - head, F32_TILE, layer_tile(work, a, b, target, head + x, count));
  }
}

static void run_activation(const al_task *task) {
  float low = 0, high = 0;
  if (find_limits(task->step, &low, &high)) {
    run_layer(task, (layer){LIMIT_LAYER, AL_FLOAT32, AL_FLOAT32, .low = low, .high = high});
  } else if (result_of(task->step, AL_OP_HARD_SWISH)) {
    run_layer(task, (layer){.kind = HARD_SWISH_LAYER, AL_FLOAT32, AL_FLOAT32});
  } else {
    run_layer(task, (layer){.kind = LOGISTIC_LAYER, AL_FLOAT32, AL_FLOAT32});
  }
}

static void run_add_f32(const al_task *task) {
  run_layer(task, (layer){.kind = SUM_LAYER, AL_FLOAT32, AL_FLOAT32});
}

static void run_quantize(const al_task *task) {
  const al_affine affine = task->step->elementwise.output_affine;
  task->step->outputs[0].dtype == AL_INT8
      ? run_layer(task, (layer){QUANTIZE_LAYER, AL_FLOAT32, AL_INT8, .affine = affine})
      : run_layer(task, (layer){QUANTIZE_LAYER, AL_FLOAT32, AL_UINT8, .affine = affine});
}

static void run_dequantize(const al_task *task) {
  const al_affine affine = task->step->elementwise.input_affines[0];
  task->step->inputs[0].dtype == AL_INT8
      ? run_layer(task, (layer){DEQUANTIZE_LAYER, AL_INT8, AL_FLOAT32, .affine = affine})
      : run_layer(task, (layer){DEQUANTIZE_LAYER, AL_UINT8, AL_FLOAT32, .affine = affine});
}
