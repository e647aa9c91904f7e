// Channel mixing, one pixel at a time.
#include <math.h>

#include "cpu/element.h"
#include "cpu/geometry.h"
#include "cpu/kernel_lists.h"

static float mix_u8(const uint8_t *pixel, const float *weights, int32_t channels) {
  int32_t sum = 1 << 14;
  for (int32_t c = 0; c < channels; c++) sum += (int32_t)rintf(weights[c] * 0x1p15f) * pixel[c];
  return (float)(sum >> 15);
}

static float mix_f32(const float *pixel, const float *weights, int32_t channels) {
  float sum = 0;
  for (int32_t c = 0; c < channels; c++) sum += weights[c] * pixel[c];
  return sum;
}

static void run(const al_task *task) {
  const al_operand *input = &task->step->inputs[0], *output = &task->step->outputs[0];
  const int32_t channels = al_channels(input);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const void *source = al_row(&task->inputs[0], y);
    void *target = al_row(&task->outputs[0], y);
    for (ptrdiff_t x = 0; x < al_width(output); x++) {
      for (int32_t c = 0; c < al_channels(output); c++) {
        const float *weights = task->step->mix.weights[c];
        const float value = input->dtype == AL_UINT8
                                ? mix_u8((const uint8_t *)source + x * channels, weights, channels)
                                : mix_f32((const float *)source + x * channels, weights, channels);
        al_write_element(output->dtype, target, x * al_channels(output) + c, value);
      }
    }
  }
}

const al_kernel al_reference_mix[] = {
    {"mix_u8", AL_PRIMITIVE_MIX, al_is_u8, .run = run},
    {"mix_f32", AL_PRIMITIVE_MIX, al_is_f32, .run = run},
    {0},
};
