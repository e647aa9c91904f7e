// What follows a convolution outside its tiles: an activation, then a residual sum. Both run over
// the rows that a kernel has just written, while they are in cache. Only the float matrix product
// has the registers to do them in its tiles.
#include "primitives/tensor/convolution/kernels/channels.h"

#if !defined(AL_PLAN_ONLY)

static void add_floats(const al_residual *residual, const real_element *given, ptrdiff_t count,
                       real_element *target, ptrdiff_t length) {
  const float low = residual->low, high = residual->high;
  ptrdiff_t i = 0;
  for (; i + LANES <= count; i += LANES) {
    const vreal sum = real_add(real_load(target + i), real_load(given + i));
    real_store(target + i, real_limit(sum, real_splat(low), real_splat(high)));
  }
  INDEPENDENT for (; i < count; i++) {
    target[i] = to_real(al_clamp(from_real(target[i]) + from_real(given[i]), low, high));
  }
  for (; i < length; i++) target[i] = to_real(al_clamp(from_real(target[i]), low, high));
}

static void hard_swish_floats(real_element *values, ptrdiff_t length) {
  ptrdiff_t i = 0;
  for (; i + LANES <= length; i += LANES)
    real_store(values + i, REAL_BY_F32(hard_swish, real_load(values + i)));
  for (; i < length; i++) values[i] = to_real(al_hard_swish(from_real(values[i])));
}

static void activate(const al_task *task, ptrdiff_t begin, ptrdiff_t end) {
  const al_operand *output = &task->step->outputs[0];
  const uint8_t *results = al_activation_table(task->step);
  const byte_table table = results ? byte_table_load(results) : (byte_table){0};
  const ptrdiff_t channels = al_channels(output);
  const bool is_one_run = end - begin == channels;
  const ptrdiff_t runs = is_one_run ? 1 : al_width(output),
                  length = is_one_run ? al_row_length(output) : end - begin;
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    void *row = al_row(&task->outputs[0], y);
    for (ptrdiff_t first = begin; first < runs * channels; first += channels) {
      if (results) {
        look_up_bytes(&table, (uint8_t *)row + first, (uint8_t *)row + first, length);
      } else {
        hard_swish_floats((real_element *)row + first, length);
      }
    }
  }
}

static void add_residual(const al_task *task, ptrdiff_t begin, ptrdiff_t end) {
  const al_step *step = task->step;
  const al_operand *output = &step->outputs[0];
  const al_residual *residual = &step->convolution.residual;
  const ptrdiff_t channels = al_channels(output), present = al_channels(&step->inputs[AL_RESIDUAL]);
  const bool is_one_run = end - begin == channels && present == channels;
  const ptrdiff_t runs = is_one_run ? 1 : al_width(output),
                  length = is_one_run ? al_row_length(output) : end - begin;
  const ptrdiff_t count = is_one_run ? length : larger(smaller(end, present) - begin, 0);
  const bool quantized = al_is_quantized(step);
  const sum_rule rule = quantized ? sum_rule_of(residual, output->dtype) : (sum_rule){0};
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const void *given = al_row(&task->inputs[AL_RESIDUAL], y);
    void *target = al_row(&task->outputs[0], y);
    for (ptrdiff_t x = 0; x < runs; x++) {
      const ptrdiff_t from = x * present + smaller(begin, present), to = x * channels + begin;
      if (quantized) {
        add_bytes(at(target, (size_t)to), at(given, (size_t)from), at(target, (size_t)to), length,
                  output->dtype, &rule);
      } else {
        add_floats(residual, (const real_element *)given + from, count, (real_element *)target + to,
                   length);
      }
    }
  }
}

void AL_OWN(finish_rows)(const al_task *task, ptrdiff_t begin, ptrdiff_t end) {
  end = smaller(end, al_channels(&task->step->outputs[0]));
  if (task->step->convolution.activation) activate(task, begin, end);
  if (al_has_residual(task->step)) add_residual(task, begin, end);
}

#endif
