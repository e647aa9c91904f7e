// Resize, one output element at a time.

#include "primitives/border.h"
#include "primitives/element.h"
#include "primitives/image/resize/axes.h"
#include "primitives/kernel.h"

static void run_picking(const al_task *task) {
  const al_resize *resize = &task->step->resize;
  const al_operand *input = &task->step->inputs[0], *output = &task->step->outputs[0];
  const size_t pixel_bytes = al_dtype_size(input->dtype) * (size_t)al_channels(input);
  const al_border_mode mode = resize->border.mode;
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const int32_t row =
        al_border_position(mode, al_vertical(task->step).first[y], al_height(input));
    uint8_t *pixel = al_row(&task->outputs[0], y);
    for (int32_t x = 0; x < al_width(output); x++, pixel += pixel_bytes) {
      const int32_t column =
          al_border_position(mode, al_horizontal(task->step).first[x], al_width(input));
      if (row >= 0 && column >= 0) {
        const uint8_t *source = al_row(&task->inputs[0], row);
        memcpy(pixel, source + (size_t)column * pixel_bytes, pixel_bytes);
        continue;
      }
      for (int32_t c = 0; c < al_channels(output); c++) {
        al_write_element(output->dtype, pixel, c, resize->border.value);
      }
    }
  }
}

// The taps of one output along one axis.
typedef struct {
  int32_t first, count;
  const float *weights;
} tap_run;

static tap_run taps_of(al_resize_axis table, int32_t output) {
  return (tap_run){table.first[output], table.taps, table.weights + (ptrdiff_t)output * table.taps};
}

static float resample(const al_task *task, int32_t y, int32_t x, int32_t channel) {
  const al_resize *resize = &task->step->resize;
  const bool vertical_first = al_resizes_vertically_first(task->step);
  const tap_run rows = taps_of(al_vertical(task->step), y),
                columns = taps_of(al_horizontal(task->step), x);
  const tap_run inner = vertical_first ? rows : columns, outer = vertical_first ? columns : rows;
  float outer_sum = 0;
  for (int32_t i = 0; i < outer.count; i++) {
    if (outer.weights[i] == 0) continue;
    float inner_sum = 0;
    for (int32_t k = 0; k < inner.count; k++) {
      if (inner.weights[k] == 0) continue;
      const int32_t row = rows.first + (vertical_first ? k : i);
      const int32_t column = columns.first + (vertical_first ? i : k);
      inner_sum += inner.weights[k] * al_sample(task, &resize->border, row, column, channel);
    }
    outer_sum += outer.weights[i] * inner_sum;
  }
  return outer_sum;
}

// Returns a whole number.
static float blend_in_fixed_point(const al_task *task, int32_t y, int32_t x, int32_t channel) {
  enum { DROPPED = AL_RESIZE_WEIGHT_BITS - AL_RESIZE_ROW_BITS };
  enum { FRACTION = AL_RESIZE_WEIGHT_BITS + AL_RESIZE_ROW_BITS };
  const al_resize_axis vertical = al_vertical(task->step), horizontal = al_horizontal(task->step);
  const int32_t down = al_second_weight(vertical, y), along = al_second_weight(horizontal, x);
  int32_t total = 0;
  for (int32_t i = 0; i < 2; i++) {
    int32_t sum = 0;
    for (int32_t k = 0; k < 2; k++) {
      const float value = al_sample(task, &task->step->resize.border, vertical.first[y] + i,
                                    horizontal.first[x] + k, channel);
      sum += (int32_t)value * (k ? along : AL_WHOLE_WEIGHT - along);
    }
    total += ((sum + (1 << DROPPED >> 1)) >> DROPPED) * (i ? down : AL_WHOLE_WEIGHT - down);
  }
  return (float)((total + (1 << FRACTION >> 1)) >> FRACTION);
}

static void run_resampling(const al_task *task) {
  const al_operand *output = &task->step->outputs[0];
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    void *target = al_row(&task->outputs[0], y);
    for (int32_t x = 0; x < al_width(output); x++) {
      for (int32_t c = 0; c < al_channels(output); c++) {
        float value = al_resizes_in_fixed_point(task->step) ? blend_in_fixed_point(task, y, x, c)
                                                            : resample(task, y, x, c);
        if (output->dtype == AL_UINT8) value = floorf(value + 0.5f);
        al_write_element(output->dtype, target, x * al_channels(output) + c, value);
      }
    }
  }
}

const al_kernel al_reference_resize[] = {
    AL_KERNEL("resize_nearest", al_resize_picks, NULL, NULL, run_picking),
    AL_KERNEL("resize_u8", al_is_u8, NULL, NULL, run_resampling),
    AL_KERNEL("resize_f32", al_is_f32, NULL, NULL, run_resampling),
    {0},
};
