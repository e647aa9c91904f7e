// Which input rows an output row depends on.
#include "armlab/stream.h"
#include "cpu/convolution.h"
#include "cpu/features.h"
#include "cpu/geometry.h"
#include "cpu/kernel.h"
#include "cpu/positions.h"
#include "cpu/yuv.h"

// The smallest range that holds every row on which a read within `reach` lands.
static al_range rows_reached(al_range reach, al_border_mode mode, int32_t height) {
  if (reach.begin >= 0 && reach.end <= height) return reach;
  al_range window = {height, 0};
  for (int32_t y = reach.begin; y < reach.end; y++) {
    const int32_t row = al_border_position(mode, y, height);
    if (row < 0) continue;
    if (row < window.begin) window.begin = row;
    if (row >= window.end) window.end = row + 1;
  }
  if (window.begin < window.end) return window;
  return reach.begin < 0 ? (al_range){0, 0} : (al_range){height, height};
}

static al_range rows_around(al_range rows, int32_t window, al_border border, int32_t height) {
  const al_range reach = {rows.begin - window / 2, rows.end + window / 2};
  return rows_reached(reach, border.mode, height);
}

static al_range rows_padded(const al_pad *pad, al_range rows, int32_t height) {
  al_range window = {height, 0};
  for (int32_t y = rows.begin; y < rows.end; y++) {
    const int32_t row = al_pad_position(pad->mode, y - pad->top, height);
    if (row < 0) continue;
    if (row < window.begin) window.begin = row;
    if (row >= window.end) window.end = row + 1;
  }
  if (window.begin < window.end) return window;
  return rows.begin < pad->top ? (al_range){0, 0} : (al_range){height, height};
}

al_range al_input_window(const al_step *step, int32_t input, al_range rows) {
  const int32_t height = al_height(&step->inputs[input]);
  if (rows.begin >= rows.end) return (al_range){0, 0};
  if (step->primitive == AL_PRIMITIVE_CONVOLUTION) return al_convolution_window(step, input, rows);
  if (al_is_feature(step->primitive)) return al_feature_window(step, input, rows);
  if (step->primitive == AL_PRIMITIVE_FILTER)
    return rows_around(rows, step->filter.vertical.count, step->filter.border, height);
  if (step->primitive == AL_PRIMITIVE_STENCIL)
    return rows_around(rows, step->stencil.height, step->stencil.border, height);
  if (step->primitive == AL_PRIMITIVE_RANK)
    return rows_around(rows, step->rank.height, step->rank.border, height);
  if (step->primitive == AL_PRIMITIVE_YUV) return al_yuv_window(step, rows);
  if (step->primitive == AL_PRIMITIVE_WARP && input == 0) return (al_range){0, height};
  if (step->primitive == AL_PRIMITIVE_RESIZE) {
    const al_resampling *vertical = &step->resize.vertical;
    const al_range reach = {vertical->first[rows.begin],
                            vertical->first[rows.end - 1] + vertical->taps};
    return rows_reached(reach, step->resize.border.mode, height);
  }
  if (step->primitive == AL_PRIMITIVE_PAD) return rows_padded(&step->pad, rows, height);
  if (step->primitive == AL_PRIMITIVE_REDUCE) {
    return (al_range){al_reduced_rows(step, rows.begin).begin,
                      al_reduced_rows(step, rows.end - 1).end};
  }
  const bool is_gathered = step->primitive == AL_PRIMITIVE_GATHER && input == 0;
  return is_gathered || height == 1 ? (al_range){0, height} : rows;
}

al_status al_survey_step(const al_step *step, al_isa isa, al_step_needs *needs, int32_t *windows,
                         al_error *error) {
  const al_kernel *kernel = NULL;
  const al_status status = al_find_kernel(step, &isa, &kernel, error);
  if (status) return status;
  const al_kernel_needs all = kernel->needs ? kernel->needs(step) : (al_kernel_needs){0};
  *needs = (al_step_needs){all.scratch_bytes, all.pairs_rows};
  for (int32_t input = 0; windows && input < step->input_count; input++) {
    for (int32_t y = 0; y < al_height(&step->outputs[0]); y++) {
      const al_range window = al_input_window(step, input, (al_range){y, y + 1});
      *windows++ = window.begin, *windows++ = window.end;
    }
  }
  return AL_OK;
}
