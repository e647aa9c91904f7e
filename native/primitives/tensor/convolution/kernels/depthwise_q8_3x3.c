// A 3x3 depthwise convolution in 8 bits, for the sets whose dot products take four bytes a lane.
//
// A lane holds a stack: its channel's bytes in one column of up to four rows. One dot product is
// then a column of the kernel, for the upper three rows or the lower three. So a window of three
// stacks slides along the image's own rows, in registers, and computes two rows of output at once.
#include "primitives/tensor/convolution/kernels/channels.h"

#if defined(STACK_VECTORS)

enum { SIDE = 3, STACK_CHANNELS = STACK_VECTORS * LANES, SLICE_CHANNELS = 64 };
enum { STRIP_COLUMNS = 64 };  // of input: their cache lines stay until all channels have had them

// The filters of a stack's channels. A weight less its zero point may be the sum of two parts.
typedef struct {
  int32_t biases[STACK_VECTORS][LANES];
  float scales[STACK_VECTORS][LANES];
  weight_element weights[2][SIDE][STACK_VECTORS][LANES][TAP_DEPTH];  // by part and column
  alignas(sizeof(vtaps)) bool has_two_parts;
} packed_stack;

// The state is this, a strip of padding for the rows outside the image, and constant filters.
typedef struct {
  int64_t stacks, slices, strip;
  uint64_t padding_offset, packed_offset;
  int64_t may_overflow;
} stack_layout;

static stack_layout layout_of(const al_step *step) {
  const ptrdiff_t channels = step->convolution.groups, width = al_width(&step->outputs[0]);
  const ptrdiff_t stride = step->convolution.horizontal.stride;
  stack_layout layout = {
      .stacks = divide_up(channels, STACK_CHANNELS),
      .slices = divide_up(channels, SLICE_CHANNELS),
      .strip = round_up(divide_up(width, divide_up(width, STRIP_COLUMNS / stride)), 4),
      .padding_offset = aligned(sizeof layout),
      .may_overflow = may_overflow(step)};
  layout.packed_offset = layout.padding_offset + aligned((layout.strip * stride + SIDE) * channels);
  return layout;
}

// The last stack steps back to end with the channels.
static ptrdiff_t channel_of(const al_step *step, ptrdiff_t stack) {
  return smaller(stack * STACK_CHANNELS, step->convolution.groups - STACK_CHANNELS);
}

static void pack(const al_step *step, al_filters filters, ptrdiff_t stack, packed_stack *packed) {
  memset(packed, 0, sizeof *packed);
  for (int i = 0; i < STACK_CHANNELS; i++) {
    const int v = i / LANES, lane = i % LANES;
    const int32_t channel = (int32_t)channel_of(step, stack) + i;
    int16_t filter[SIDE * SIDE];
    const int32_t bias = al_read_integer_filter(step, &filters, channel, filter);
    packed->biases[v][lane] = folded_bias(step, bias, filter, SIDE * SIDE);
    packed->scales[v][lane] = al_scales(step)[channel];
    for (int k = 0; k < SIDE * SIDE; k++) {
      const int8_t most = (int8_t)larger(smaller(filter[k], INT8_MAX), INT8_MIN);
      packed->weights[0][k % SIDE][v][lane][k / SIDE] = most;
      packed->weights[1][k % SIDE][v][lane][k / SIDE] = (int8_t)(filter[k] - most);
      packed->has_two_parts |= most != filter[k];
    }
  }
}

al_kernel_needs AL_OWN(depthwise_q8_3x3_needs)(const al_step *step) {
  const stack_layout layout = layout_of(step);
  const size_t packed = (size_t)layout.stacks * sizeof(packed_stack);
  const bool constant = al_has_constant_filters(step);
  return (al_kernel_needs){.state_bytes = layout.packed_offset + (constant ? packed : 0),
                           .scratch_bytes = constant ? 0 : packed,
                           .slices = (int32_t)layout.slices,
                           .pairs_rows = step->convolution.vertical.stride == 1,
                           .packed_inputs = al_packed_filters(step)};
}

void AL_OWN(depthwise_q8_3x3_prepare)(const al_step *step, void *state) {
  const stack_layout layout = *(stack_layout *)state = layout_of(step);
  memset(at(state, layout.padding_offset), step->convolution.input_zero,
         layout.packed_offset - layout.padding_offset);
}

void AL_OWN(depthwise_q8_3x3_pack)(const al_step *step, const al_rows *inputs, void *state) {
  const stack_layout *layout = state;
  packed_stack *packed = at(state, layout->packed_offset);
  for (ptrdiff_t i = 0; i < layout->stacks; i++) pack(step, al_filters_of(inputs), i, packed + i);
}

#if !defined(AL_PLAN_ONLY)

// One or two output rows of a strip. Columns count from the strip's first input in the image.
typedef struct {
  const uint8_t *sources[SIDE + 1];
  uint8_t *targets[2];
  ptrdiff_t channels, left, columns, width;  // `columns` are in the image, and `width` is of output
  vu8 flip;
  vtaps padding;
  output_rule rule;
} strip_job;

AL_INLINE void load_column(vtaps stack[STACK_VECTORS], const strip_job *job, ptrdiff_t offset,
                           ptrdiff_t end, int rows) {
  if (__builtin_expect((size_t)offset < (size_t)end, 1)) {
    taps_stack(stack, job->sources, rows + SIDE - 1, offset, job->flip);
  } else {
    UNROLLED for (int v = 0; v < STACK_VECTORS; v++) stack[v] = job->padding;
  }
}

// Each turn fills four vectors of sums: by row, then by pixel, then by vector of the stack.
AL_INLINE void slide(const strip_job *shared, const packed_stack *packed, ptrdiff_t channel,
                     int rows, int stride, int parts) {
  static const uint8_t zeros[LANES];
  const strip_job job = *shared;
  const int pixels = 4 / STACK_VECTORS / rows, kept = SIDE - stride;
  const ptrdiff_t step = job.channels, end = job.columns * step, last = job.width * step;
  vtaps weights[2][2][SIDE][STACK_VECTORS], window[2 * 4 + 1][STACK_VECTORS];
  UNROLLED for (int i = 0; i < parts * SIDE * STACK_VECTORS; i++) {
    const int part = i / STACK_VECTORS / SIDE, k = i / STACK_VECTORS % SIDE, v = i % STACK_VECTORS;
    weights[0][part][k][v] = taps_load(packed->weights[part][k][v]);
    weights[1][part][k][v] = taps_push(weights[0][part][k][v], zeros, 0);
  }
  vsum biases[STACK_VECTORS];
  vf32 scales[STACK_VECTORS];
  UNROLLED for (int v = 0; v < STACK_VECTORS; v++) {
    biases[v] = sum_load(packed->biases[v]), scales[v] = f32_load(packed->scales[v]);
  }
  ptrdiff_t from = job.left * step + channel;
  UNROLLED for (int k = 0; k < kept; k++, from += step)
      load_column(window[k], &job, from, end, rows);
  for (ptrdiff_t to = channel; to < last; to += pixels * step) {
    UNROLLED for (int k = kept; k < kept + pixels * stride; k++, from += step) {
      load_column(window[k], &job, from, end, rows);
    }
    vf32 reals[4];
    UNROLLED for (int i = 0; i < 4; i++) {
      const int v = i % STACK_VECTORS, p = i / STACK_VECTORS % pixels,
                r = i / STACK_VECTORS / pixels;
      vsum sum = biases[v];
      UNROLLED for (int k = 0; k < parts * SIDE; k++) {
        sum = sum_add_products(sum, window[p * stride + k % SIDE][v],
                               weights[r][k / SIDE][k % SIDE][v]);
      }
      reals[i] = scaled(sum, scales[v]);
    }
    const vu8 bytes = narrow_sums(reals, &job.rule);
    UNROLLED for (int p = 0; p < pixels; p++) {
      if (p && to + p * step >= last) break;
      UNROLLED for (int r = 0; r < rows; r++) {
        u8_store_quarters(job.targets[r] + to + p * step, bytes, (r * pixels + p) * STACK_VECTORS,
                          STACK_VECTORS);
      }
    }
    UNROLLED for (int i = 0; i < kept * STACK_VECTORS; i++) {
      const int k = i / STACK_VECTORS, v = i % STACK_VECTORS;
      window[k][v] = window[pixels * stride + k][v];
    }
  }
}

typedef void slide_function(const strip_job *job, const packed_stack *packed, ptrdiff_t channel);

#define DEFINE_SLIDE(name, rows, stride, parts)                                           \
  static void name(const strip_job *job, const packed_stack *packed, ptrdiff_t channel) { \
    slide(job, packed, channel, rows, stride, parts);                                     \
  }
DEFINE_SLIDE(slide_two_rows, 2, 1, 1)
DEFINE_SLIDE(slide_two_rows_wide, 2, 1, 2)
DEFINE_SLIDE(slide_row, 1, 1, 1)
DEFINE_SLIDE(slide_row_wide, 1, 1, 2)
DEFINE_SLIDE(slide_row_halved, 1, 2, 1)
DEFINE_SLIDE(slide_row_halved_wide, 1, 2, 2)

// By rows less one or, for a stride of 2, the last; and by whether the weights have two parts.
static slide_function *const slides[3][2] = {{slide_row, slide_row_wide},
                                             {slide_two_rows, slide_two_rows_wide},
                                             {slide_row_halved, slide_row_halved_wide}};

// Aims the job at `rows` output rows from `y` on, and at the strip from `x` on.
static void aim(strip_job *job, const al_task *task, int32_t y, int rows, ptrdiff_t x) {
  const stack_layout *layout = task->state;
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
  const stack_layout *layout = task->state;
  const ptrdiff_t begin = first_vector(task->slices.begin, layout->slices, layout->stacks),
                  end = first_vector(task->slices.end, layout->slices, layout->stacks);
  const bool constant = al_has_constant_filters(step), halves = convolution->horizontal.stride == 2;
  packed_stack *packed = constant ? at(layout, layout->packed_offset) : task->scratch;
  for (ptrdiff_t i = begin; !constant && i < end; i++)
    pack(step, al_filters_of(task->inputs), i, packed + i);
  const vu8 padding = u8_splat((uint8_t)zero_pixel(step));
  strip_job job = {.channels = convolution->groups,
                   .flip = u8_splat(pixel_flip(step)),
                   .padding = taps_load(&padding),
                   .rule = output_rule_of(step, layout->may_overflow)};
  const bool pairs =
      !halves && convolution->vertical.stride == 1 && convolution->vertical.dilation == 1;
  for (int32_t y = task->rows.begin, rows; y < task->rows.end; y += rows) {
    rows = pairs && y + 1 < task->rows.end ? 2 : 1;
    slide_function *const *by_parts = slides[halves ? 2 : rows - 1];
    for (ptrdiff_t x = 0; x < al_width(&step->outputs[0]); x += layout->strip) {
      aim(&job, task, y, rows, x);
      for (ptrdiff_t i = begin; i < end; i++)
        by_parts[packed[i].has_two_parts](&job, packed + i, channel_of(step, i));
    }
  }
  AL_OWN(finish_rows)(task, begin * STACK_CHANNELS, end * STACK_CHANNELS);
}

#endif

#endif
