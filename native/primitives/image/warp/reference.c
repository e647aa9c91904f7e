// The warp, one pixel at a time.

#include "primitives/border.h"
#include "primitives/element.h"
#include "primitives/image/warp/matrix.h"

enum { ONE = 1 << AL_WARP_BITS };

static float project(const float *factors, int32_t row, int32_t column) {
  return factors[0] * (float)column + (factors[1] * (float)row + factors[2]);
}

static float through_lens(const al_lens *lens, int axis, const float ray[2]) {
  const float own = ray[axis], r = ray[0] * ray[0] + ray[1] * ray[1];
  const float *top = lens->radial[0], *bottom = lens->radial[1], *prism = lens->prism[axis];
  const float gain = (1 + r * (top[0] + r * (top[1] + r * top[2]))) /
                     (1 + r * (bottom[0] + r * (bottom[1] + r * bottom[2])));
  const float bent = own * gain + 2 * lens->tangential[axis] * (ray[0] * ray[1]) +
                     lens->tangential[!axis] * (r + 2 * (own * own)) +
                     r * (prism[0] + r * prism[1]);
  return rintf((bent * lens->focus[axis] + lens->centre[axis]) * AL_LENS_STEPS) / AL_LENS_STEPS;
}

static float by_matrix(const al_warp *warp, int axis, int32_t row, int32_t column) {
  const float depth = project(warp->matrix[2], row, column);
  const float ray[] = {project(warp->matrix[0], row, column) / depth,
                       project(warp->matrix[1], row, column) / depth};
  return warp->has_lens ? through_lens(&warp->lens, axis, ray) : ray[axis];
}

// Axis 0 is x and axis 1 is y. In units of 1 / ONE.
static int32_t position_of(const al_task *task, const al_warp *warp, int axis, int32_t row,
                           int32_t column) {
  const float position = task->step->input_count == 3
                             ? ((const float *)al_row(&task->inputs[1 + axis], row))[column]
                             : by_matrix(warp, axis, row, column);
  const bool clamps = warp->border.mode == AL_BORDER_REPLICATE;
  const float low = clamps ? 0 : -AL_WARP_REACH,
              high = (float)(clamps ? task->step->inputs[0].shape[2 - axis] - 1 : AL_WARP_REACH);
  return (int32_t)rintf((position > low ? fminf(position, high) : low) * ONE);
}

static void pick(const al_task *task, int32_t y, int32_t x, uint8_t *target) {
  const al_operand *image = &task->step->inputs[0];
  const al_border *border = &task->step->warp.border;
  const size_t bytes = (size_t)al_channels(image) * al_dtype_size(image->dtype);
  y = al_border_position(border->mode, (y + ONE / 2) >> AL_WARP_BITS, al_height(image));
  x = al_border_position(border->mode, (x + ONE / 2) >> AL_WARP_BITS, al_width(image));
  if (y >= 0 && x >= 0) {
    memcpy(target, (const uint8_t *)al_row(&task->inputs[0], y) + (size_t)x * bytes, bytes);
    return;
  }
  for (int32_t c = 0; c < al_channels(image); c++)
    al_write_element(image->dtype, target, c, border->value);
}

// A uint8 sum has at most 8 + 14 bits, so float32 holds it exactly.
static void blend(const al_task *task, int32_t y, int32_t x, uint8_t *target) {
  const al_operand *image = &task->step->inputs[0];
  const float a = (float)(x & (ONE - 1)) / ONE, b = (float)(y & (ONE - 1)) / ONE;
  const float p = (float)(((x & (ONE - 1)) * (y & (ONE - 1)) + ONE / 2) >> AL_WARP_BITS) / ONE;
  const float whole[] = {1 - a - b + p, a - p, b - p, p};
  const float real[] = {(1 - a) * (1 - b), a * (1 - b), (1 - a) * b, a * b};
  const float *weights = image->dtype == AL_UINT8 ? whole : real;
  for (int32_t c = 0; c < al_channels(image); c++) {
    float sum = 0;
    for (int k = 0; k < 4; k++) {
      if (weights[k] == 0) continue;
      sum += weights[k] * al_sample(task, &task->step->warp.border, (y >> AL_WARP_BITS) + k / 2,
                                    (x >> AL_WARP_BITS) + k % 2, c);
    }
    al_write_element(image->dtype, target, c, image->dtype == AL_UINT8 ? floorf(sum + 0.5f) : sum);
  }
}

static void run(const al_task *task) {
  al_warp warp = task->step->warp;
  if (task->step->input_count == 2) al_read_warp_matrix(task, &warp);
  const al_operand *output = &task->step->outputs[0];
  const size_t bytes = (size_t)al_channels(output) * al_dtype_size(output->dtype);
  for (int32_t row = task->rows.begin; row < task->rows.end; row++) {
    uint8_t *target = al_row(&task->outputs[0], row);
    for (int32_t column = 0; column < al_width(output); column++, target += bytes) {
      const int32_t x = position_of(task, &warp, 0, row, column),
                    y = position_of(task, &warp, 1, row, column);
      (task->step->warp.bilinear ? blend : pick)(task, y, x, target);
    }
  }
}

const al_kernel al_reference_warp[] = {
    AL_KERNEL("warp", al_is_any_step, NULL, NULL, run),
    {0},
};
