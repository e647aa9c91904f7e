// Channel mixing, one pixel at a time.

#include "primitives/element.h"
#include "primitives/kernel.h"
#include "primitives/operands.h"

static float mix_u8(const float *pixel, const float *weights, float offset, int32_t channels) {
  int32_t sum = (int32_t)rintf(offset * 0x1p15f) + (1 << 14);
  for (int32_t c = 0; c < channels; c++)
    sum += (int32_t)rintf(weights[c] * 0x1p15f) * (int32_t)pixel[c];
  return (float)(sum >> 15);
}

static float mix_f32(const float *pixel, const float *weights, float offset, int32_t channels) {
  float sum = offset;
  for (int32_t c = 0; c < channels; c++) sum += weights[c] * pixel[c];
  return sum;
}

// Returns how many channels there are.
static int32_t read_pixel(const al_task *task, int32_t y, ptrdiff_t x, float *pixel) {
  int32_t count = 0;
  for (int32_t i = 0; i < task->step->input_count; i++) {
    const al_operand *input = &task->step->inputs[i];
    for (int32_t c = 0; c < al_channels(input); c++)
      pixel[count++] =
          al_read_element(input->dtype, al_row(&task->inputs[i], y), x * al_channels(input) + c);
  }
  return count;
}

static void run(const al_task *task) {
  const al_mix *mix = &task->step->mix;
  const al_operand *output = &task->step->outputs[0];
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    void *target = al_row(&task->outputs[0], y);
    for (ptrdiff_t x = 0; x < al_width(output); x++) {
      float pixel[AL_MAX_MIX_CHANNELS];
      const int32_t channels = read_pixel(task, y, x, pixel);
      for (int32_t c = 0; c < al_channels(output); c++) {
        const float value = (output->dtype == AL_UINT8 ? mix_u8 : mix_f32)(
            pixel, mix->weights[c], mix->offsets[c], channels);
        al_write_element(output->dtype, target, x * al_channels(output) + c, value);
      }
    }
  }
}

const al_kernel al_reference_mix[] = {
    AL_KERNEL("mix_u8", al_is_u8, NULL, NULL, run),
    AL_KERNEL("mix_f32", al_is_f32, NULL, NULL, run),
    {0},
};
