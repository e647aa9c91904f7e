// YUV conversion, one sample at a time.
#include "primitives/image/yuv/lines.h"

#include "primitives/element.h"
#include "primitives/kernel.h"

// One channel of one pixel of the input, less 128.
static int32_t centred(const al_task *task, int32_t y, int32_t x, int32_t channel) {
  const al_yuv *yuv = &task->step->yuv;
  const al_operand *input = &task->step->inputs[0];
  if (channel >= al_yuv_channels(yuv->input, input)) return 0;
  const al_yuv_line line = al_line_of(yuv->input, input, channel, y);
  const uint8_t *row = al_row(&task->inputs[0], line.row);
  const int32_t value = row[line.first + x / line.across * line.stride];
  const bool is_luma = channel == 0 && yuv->input != AL_YUV_PIXELS;
  return (is_luma && value < yuv->lowest_luma ? yuv->lowest_luma : value) - 128;
}

static int32_t sample(const al_task *task, const al_yuv_line *line, int32_t x) {
  const al_yuv *yuv = &task->step->yuv;
  const int32_t pixels = line->across * line->down;
  int32_t sum = yuv->offsets[line->channel];
  for (int32_t i = 0; i < 3; i++) {
    int32_t total = 0;
    for (int32_t k = 0; k < pixels; k++) total += centred(task, line->y + k / 2, x + k % 2, i);
    sum += (total * (4 / pixels) * yuv->weights[line->channel][i] + 256) >> 9;
  }
  return sum >> 6;
}

static void run(const al_task *task) {
  for (int32_t row = task->rows.begin; row < task->rows.end; row++) {
    al_yuv_line lines[4];
    const int32_t count = al_lines_in_row(task->step, row, lines);
    for (const al_yuv_line *line = lines; line < lines + count; line++) {
      for (int32_t x = 0; x < al_width(&task->step->outputs[0]); x += line->across) {
        al_write_element(AL_UINT8, al_row(&task->outputs[0], row),
                         line->first + x / line->across * line->stride,
                         (float)sample(task, line, x));
      }
    }
  }
}

const al_kernel al_reference_yuv[] = {
    AL_KERNEL("yuv", al_is_any_step, NULL, NULL, run),
    {0},
};
