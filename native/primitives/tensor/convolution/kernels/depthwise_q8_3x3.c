// A 3x3 depthwise convolution in 8 bits, straight from the image's rows.
//
// A window slides along a strip of columns for one group of channels after another, and computes
// two rows of output at once where it can. depthwise_stacks.h has the window for the sets with dot
// products, and depthwise_pairs.h for NEON without them.
#include "primitives/tensor/convolution/kernels/depthwise_strip.h"

#if defined(STACK_VECTORS)
#include "primitives/tensor/convolution/kernels/depthwise_stacks.h"
#elif defined(PAIRS_PRODUCTS)
#include "primitives/tensor/convolution/kernels/depthwise_pairs.h"
#endif

#if defined(HAS_DEPTHWISE_3X3)

enum { SLICE_CHANNELS = 64 };
enum { STRIP_COLUMNS = 64 };  // of input: their cache lines stay until all channels have had them

// The state is this, a strip of padding for the rows outside the image, and constant filters.
typedef struct {
  int64_t groups, slices, strip;
  uint64_t padding_offset, packed_offset;
} strip_layout;

static strip_layout layout_of(const al_step *step) {
  const ptrdiff_t channels = step->convolution.groups, width = al_width(&step->outputs[0]);
  const ptrdiff_t stride = step->convolution.horizontal.stride;
  strip_layout layout = {
      .groups = divide_up(channels, GROUP_CHANNELS),
      .slices = divide_up(channels, SLICE_CHANNELS),
      .strip = round_up(divide_up(width, divide_up(width, STRIP_COLUMNS / stride)), 4),
      .padding_offset = aligned(sizeof layout)};
  layout.packed_offset = layout.padding_offset + aligned((layout.strip * stride + SIDE) * channels);
  return layout;
}

// The last group steps back to end with the channels.
static ptrdiff_t channel_of(const al_step *step, ptrdiff_t group) {
  return smaller(group * GROUP_CHANNELS, step->convolution.groups - GROUP_CHANNELS);
}

static void pack(const al_step *step, al_filters filters, ptrdiff_t group, packed_group *packed) {
  memset(packed, 0, sizeof *packed);
  for (int i = 0; i < GROUP_CHANNELS; i++) {
    const int32_t channel = (int32_t)channel_of(step, group) + i;
    int16_t filter[TAPS];
    const int32_t bias = al_read_integer_filter(step, &filters, channel, filter);
    packed->biases[i] = folded_bias(step, bias, filter, TAPS);
    packed->scales[i] = al_scales(step)[channel];
    packed->is_general |= !pack_taps(filter, i, packed);
    packed->may_overflow |= hazards_of(bias, filter, TAPS, packed->scales[i]) != 0;
  }
  packed->is_general |= packed->may_overflow || pixel_flip(step) != USUAL_FLIP;
}

al_kernel_needs AL_OWN(depthwise_q8_3x3_needs)(const al_step *step) {
  const strip_layout layout = layout_of(step);
  const size_t packed = (size_t)layout.groups * sizeof(packed_group);
  const bool constant = al_has_constant_filters(step);
  return (al_kernel_needs){.state_bytes = layout.packed_offset + (constant ? packed : 0),
                           .scratch_bytes = constant ? 0 : packed,
                           .slices = (int32_t)layout.slices,
                           .pairs_rows = step->convolution.vertical.stride == 1,
                           .packed_inputs = al_packed_filters(step)};
}

void AL_OWN(depthwise_q8_3x3_prepare)(const al_step *step, void *state) {
  const strip_layout layout = *(strip_layout *)state = layout_of(step);
  memset(at(state, layout.padding_offset), step->convolution.input_zero,
         layout.packed_offset - layout.padding_offset);
}

void AL_OWN(depthwise_q8_3x3_pack)(const al_step *step, const al_rows *inputs, void *state) {
  const strip_layout *layout = state;
  packed_group *packed = at(state, layout->packed_offset);
  for (ptrdiff_t i = 0; i < layout->groups; i++) pack(step, al_filters_of(inputs), i, packed + i);
}

#if !defined(AL_PLAN_ONLY)

typedef void slide_function(const strip_job *job, const packed_group *packed, ptrdiff_t channel);

#define DEFINE_SLIDE(name, rows, stride, general)                                         \
  static void name(const strip_job *job, const packed_group *packed, ptrdiff_t channel) { \
    slide(job, packed, channel, rows, stride, general);                                   \
  }
DEFINE_SLIDE(slide_two_rows, 2, 1, false)
DEFINE_SLIDE(slide_two_rows_general, 2, 1, true)
DEFINE_SLIDE(slide_row, 1, 1, false)
DEFINE_SLIDE(slide_row_general, 1, 1, true)
DEFINE_SLIDE(slide_row_halved, 1, 2, false)
DEFINE_SLIDE(slide_row_halved_general, 1, 2, true)

// By rows less one or, for a stride of 2, the last; and by `is_general`.
static slide_function *const slides[3][2] = {{slide_row, slide_row_general},
                                             {slide_two_rows, slide_two_rows_general},
                                             {slide_row_halved, slide_row_halved_general}};

// Aims the job at `rows` output rows from `y` on, and at the strip from `x` on.
static void aim(strip_job *job, const al_task *task, int32_t y, int rows, ptrdiff_t x) {
  const strip_layout *layout = task->state;
  const al_operand *image = &task->step->inputs[AL_IMAGE];
  const al_convolution_axis *down = &task->step->convolution.vertical,
                            *across = &task->step->convolution.horizontal;
  const ptrdiff_t left = x * across->stride - across->before,
                  first = smaller(larger(left, 0), al_width(image));
  job->left = left - first;
  job->columns = al_width(image) - first;
  job->width = smaller(layout->strip, al_width(&task->step->outputs[0]) - x);
  for (int k = 0; k < rows + SIDE - 1; k++) {
    const int32_t row =
        al_input_at(down, y * down->stride + k * down->dilation - down->before, al_height(image));
    job->sources[k] =
        row < 0 ? at(layout, layout->padding_offset)
                : at(al_row(&task->inputs[AL_IMAGE], row), (size_t)(first * job->channels));
  }
  for (int r = 0; r < rows; r++)
    job->targets[r] = at(al_row(&task->outputs[0], y + r), (size_t)(x * job->channels));
}

void AL_OWN(depthwise_q8_3x3_run)(const al_task *task) {
  const al_step *step = task->step;
  const al_convolution *convolution = &step->convolution;
  const strip_layout *layout = task->state;
  const ptrdiff_t begin = first_vector(task->slices.begin, layout->slices, layout->groups),
                  end = first_vector(task->slices.end, layout->slices, layout->groups);
  const bool constant = al_has_constant_filters(step), halves = convolution->horizontal.stride == 2;
  packed_group *packed = constant ? at(layout, layout->packed_offset) : task->scratch;
  for (ptrdiff_t i = begin; !constant && i < end; i++)
    pack(step, al_filters_of(task->inputs), i, packed + i);
  strip_job job = {.channels = convolution->groups,
                   .flip = u8_splat(pixel_flip(step)),
                   .padding = u8_splat((uint8_t)zero_pixel(step)),
                   .rule = output_rule_of(step, 0).bytes};
  const bool pairs =
      !halves && convolution->vertical.stride == 1 && convolution->vertical.dilation == 1;
  for (int32_t y = task->rows.begin, rows; y < task->rows.end; y += rows) {
    rows = pairs && y + 1 < task->rows.end ? 2 : 1;
    slide_function *const *by_kind = slides[halves ? 2 : rows - 1];
    for (ptrdiff_t x = 0; x < al_width(&step->outputs[0]); x += layout->strip) {
      aim(&job, task, y, rows, x);
      for (ptrdiff_t i = begin; i < end; i++)
        by_kind[packed[i].is_general](&job, packed + i, channel_of(step, i));
    }
  }
  AL_OWN(finish_rows)(task, begin * GROUP_CHANNELS, end * GROUP_CHANNELS);
}

#endif

#endif
