// RGB to HSV, one pixel at a time.

#include "primitives/kernel.h"
#include "primitives/operands.h"

static int quotient(int dividend, int divisor) {
  return divisor ? (int)rint((double)dividend / divisor) : 0;
}

static void convert_pixel(int r, int g, int b, uint8_t *hsv) {
  const int value = (int)fmax(fmax(r, g), b), spread = value - (int)fmin(fmin(r, g), b);
  const int sixths = value == r ? g - b : value == g ? b - r + 2 * spread : r - g + 4 * spread;
  hsv[0] =
      (uint8_t)((quotient(AL_HSV_SIXTH * sixths, spread) + 6 * AL_HSV_SIXTH) % (6 * AL_HSV_SIXTH));
  hsv[1] = (uint8_t)quotient(UINT8_MAX * spread, value);
  hsv[2] = (uint8_t)value;
}

static void run(const al_task *task) {
  const al_operand *input = &task->step->inputs[0];
  const int red = task->step->hsv.blue_first ? 2 : 0;
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const uint8_t *pixel = al_row(&task->inputs[0], y);
    uint8_t *target = al_row(&task->outputs[0], y);
    for (ptrdiff_t x = 0; x < al_width(input); x++, pixel += al_channels(input))
      convert_pixel(pixel[red], pixel[1], pixel[2 - red], target + 3 * x);
  }
}

const al_kernel al_reference_hsv[] = {
    AL_KERNEL("hsv", al_is_any_step, NULL, NULL, run),
    {0},
};
