// Depthwise convolution in 8 bits, on the same multiply-add instructions as a matrix product.
//
// Those add neighbouring elements of a lane, but an image's neighbours are different channels. So
// each input row is first turned into cells: for one column and one vector of channels, each lane
// holds its channel's last TAP_DEPTH taps. With dot products a row of a 3x3 kernel is then one
// instruction. The cells of a strip of columns and a slice of channels live in a ring of rows that
// fits the first cache, and each is made once.
#include "primitives/tensor/convolution/kernels/channels.h"

enum { TILE_PIXELS = 8, SLICE_VECTORS = 64 / LANES, RING_BYTES = 24 << 10, MAX_PARTS = 3 };
enum { CELL = sizeof(vtaps), MAX_PRODUCTS = MAX_DEPTHWISE_SIDE * MAX_DEPTHWISE_SIDE };

typedef struct {
  al_filter_shape filter;
  int64_t vectors, slices;
  int64_t cells_in_a_row;  // that one row of the kernel reads
  int64_t parts;           // a weight less its zero point may take several weight_elements
  int64_t products;        // for each sum
  int64_t vector_bytes;    // packed: biases, scales, then the weights of each product
  int64_t strip, ring_rows, ring_columns;
  uint64_t slot_bytes, ring_bytes, packed_bytes;
  uint64_t hazards;  // if the filters are constant
} depthwise_layout;

static depthwise_layout layout_of(const al_step *step) {
  const al_convolution *convolution = &step->convolution;
  const al_convolution_axis *across = &convolution->horizontal;
  depthwise_layout layout = {.filter = al_filter_shape_of(step),
                             .vectors = divide_up(convolution->groups, LANES)};
  const int32_t excess = weight_excess(step);
  layout.slices = divide_up(layout.vectors, SLICE_VECTORS);
  layout.cells_in_a_row = divide_up(layout.filter.width, TAP_DEPTH);
  layout.parts = excess == 0 ? 1 : excess <= INT8_MAX ? 2 : MAX_PARTS;
  layout.products = layout.filter.height * layout.cells_in_a_row * layout.parts;
  layout.vector_bytes = 8 * LANES + layout.products * CELL;
  layout.packed_bytes = (size_t)(layout.vectors * layout.vector_bytes);
  layout.ring_rows = (layout.filter.height - 1) * convolution->vertical.dilation + 1;
  const ptrdiff_t column_bytes = divide_up(layout.vectors, layout.slices) * CELL;
  const ptrdiff_t fitting = RING_BYTES / (layout.ring_rows * column_bytes * across->stride);
  const ptrdiff_t tiles = divide_up(al_width(&step->outputs[0]), TILE_PIXELS);
  layout.strip = TILE_PIXELS * divide_up(tiles, divide_up(tiles, larger(fitting / TILE_PIXELS, 2)));
  layout.ring_columns =
      (layout.strip - 1) * across->stride + (layout.filter.width - 1) * across->dilation + 1;
  layout.slot_bytes = (size_t)(layout.ring_columns * column_bytes);
  layout.ring_bytes = aligned(layout.ring_rows * (ptrdiff_t)layout.slot_bytes);
  return layout;
}

// The tap that comes first in a kernel row's cell. The cell's other elements are the taps before.
static ptrdiff_t newest_tap(const depthwise_layout *layout, ptrdiff_t cell) {
  return layout->filter.width - 1 - cell * TAP_DEPTH;
}

static void pack_lane(const depthwise_layout *layout, int16_t *filter, weight_element *weights) {
  const int32_t highest = sizeof(weight_element) == 1 ? INT8_MAX : INT16_MAX;
  for (ptrdiff_t i = 0; i < layout->products; i++, weights += LANES * TAP_DEPTH) {
    const ptrdiff_t cell = i / layout->parts % layout->cells_in_a_row;
    int16_t *row = filter + i / layout->parts / layout->cells_in_a_row * layout->filter.width;
    for (ptrdiff_t d = 0; d < TAP_DEPTH; d++) {
      const ptrdiff_t tap = newest_tap(layout, cell) - d;
      weights[d] = (weight_element)(tap < 0 ? 0 : larger(smaller(row[tap], highest), -highest - 1));
      if (tap >= 0) row[tap] = (int16_t)(row[tap] - weights[d]);
    }
  }
}

// Returns the filters' hazards.
static uint32_t pack(const al_step *step, const depthwise_layout *layout, al_filters filters,
                     al_range slices, uint8_t *packed) {
  const ptrdiff_t length = al_filter_length(layout->filter);
  uint32_t hazards = 0;
  const ptrdiff_t end = first_vector(slices.end, layout->slices, layout->vectors);
  for (ptrdiff_t v = first_vector(slices.begin, layout->slices, layout->vectors); v < end; v++) {
    int32_t *biases = (int32_t *)(packed + v * layout->vector_bytes);
    float *scales = (float *)(biases + LANES);
    for (int lane = 0; lane < LANES; lane++) {
      int16_t filter[MAX_DEPTHWISE_SIDE * MAX_DEPTHWISE_SIDE];
      const int32_t channel = (int32_t)first_channel(v, step->convolution.groups) + lane;
      const int32_t bias = al_read_integer_filter(step, &filters, channel, filter);
      biases[lane] = folded_bias(step, bias, filter, length);
      scales[lane] = al_scales(step)[channel];
      hazards |= hazards_of(bias, filter, length, scales[lane]);
      pack_lane(layout, filter, (weight_element *)(scales + LANES) + lane * TAP_DEPTH);
    }
  }
  return hazards;
}

// The state is the layout and, if they are constant, the packed filters.
al_kernel_needs AL_OWN(depthwise_q8_needs)(const al_step *step) {
  const depthwise_layout layout = layout_of(step);
  const bool constant = al_has_constant_filters(step);
  return (al_kernel_needs){
      .state_bytes = aligned(sizeof layout) + (constant ? layout.packed_bytes : 0),
      .scratch_bytes = layout.ring_bytes + (constant ? 0 : layout.packed_bytes),
      .slices = (int32_t)layout.slices,
      .packed_inputs = al_packed_filters(step)};
}

void AL_OWN(depthwise_q8_prepare)(const al_step *step, void *state) {
  *(depthwise_layout *)state = layout_of(step);
}

void AL_OWN(depthwise_q8_pack)(const al_step *step, const al_rows *inputs, void *state) {
  depthwise_layout *layout = state;
  layout->hazards =
      pack(step, layout, al_filters_of(inputs), (al_range){0, (int32_t)layout->slices},
           at(state, aligned(sizeof *layout)));
}

#if !defined(AL_PLAN_ONLY)

// A strip of columns and a slice of channels, on its way down the rows.
typedef struct {
  const depthwise_layout *layout;
  const uint8_t *packed;
  uint8_t *ring;
  ptrdiff_t channels, first_vector, end_vector, x, width;
  ptrdiff_t left, columns, input_width;  // of the input under the strip
  al_convolution_axis across;
  uint8_t flip, padding[LANES];
  ptrdiff_t offsets[MAX_PRODUCTS];  // in the ring, of the cell that each product reads for pixel 0
  output_rule rule;
} strip_job;

AL_INLINE void make_cells_with(const strip_job *job, const uint8_t *row, uint8_t *slot,
                               ptrdiff_t dilation, uint8_t flip) {
  const ptrdiff_t channels = job->channels, columns = job->columns, left = job->left;
  const ptrdiff_t begin = row ? smaller(-left, columns) : columns,
                  end = smaller(job->input_width - left, columns);
  const ptrdiff_t end_vector = job->end_vector, pitch = job->layout->ring_columns;
  vtaps *cells = (vtaps *)slot;
  for (ptrdiff_t v = job->first_vector; v < end_vector; v++, cells += pitch) {
    const ptrdiff_t first = left * channels + smaller(v * LANES, channels - LANES);
    for (ptrdiff_t phase = 0; phase < dilation; phase++) {
      vtaps cell = {0};
      ptrdiff_t x = phase;
      for (; x < begin; x += dilation) cells[x] = cell = taps_push(cell, job->padding, flip);
      _Pragma("GCC unroll 2") for (; x < end; x += dilation) cells[x] = cell =
          taps_push(cell, row + (first + x * channels), flip);
      for (; x < columns; x += dilation) cells[x] = cell = taps_push(cell, job->padding, flip);
    }
  }
}

static void make_cells(const strip_job *job, const uint8_t *row, uint8_t *slot) {
  if (job->across.dilation > 1) {
    make_cells_with(job, row, slot, job->across.dilation, job->flip);
  } else if (job->flip) {
    make_cells_with(job, row, slot, 1, 0x80);
  } else {
    make_cells_with(job, row, slot, 1, 0);
  }
}

// Pixels past the strip's end are computed from stale cells, and not stored.
AL_INLINE void tile(const strip_job *job, const uint8_t *packed, const uint8_t *cells,
                    ptrdiff_t stride, uint8_t *target, ptrdiff_t count, int pixels) {
  const ptrdiff_t products = job->layout->products, channels = job->channels;
  vsum sums[TILE_PIXELS];
  UNROLLED for (int p = 0; p < pixels; p++) sums[p] = sum_load_again((const int32_t *)packed);
  ptrdiff_t i = 0;
  do {
    const vtaps weights = taps_load(packed + 8 * LANES + i * CELL);
    const uint8_t *first = cells + job->offsets[i];
    UNROLLED for (int p = 0; p < pixels; p += 4) {  // four loads ahead, for cores that run in order
      vtaps values[4];
      UNROLLED for (int j = 0; j < 4; j++) values[j] = taps_load(first + (p + j) * stride * CELL);
      UNROLLED for (int j = 0; j < 4; j++) sums[p + j] =
          sum_add_products(sums[p + j], values[j], weights);
    }
  } while (++i < products);
  const vf32 scale = f32_load((const float *)packed + LANES);
  UNROLLED for (int p = 0; p < pixels; p += 4) {
    vf32 reals[4];
    UNROLLED for (int j = 0; j < 4; j++) reals[j] = scaled(sums[p + j], scale);
    const vu8 bytes = narrow_sums(reals, &job->rule);
    UNROLLED for (int j = 0; j < 4; j++) {
      if (p + j < count) u8_store_quarters(target + (p + j) * channels, bytes, j, 1);
    }
  }
}

AL_INLINE void filter_row_with(const strip_job *job, uint8_t *row, ptrdiff_t stride) {
  const ptrdiff_t channels = job->channels, width = job->width;
  for (ptrdiff_t v = job->first_vector; v < job->end_vector; v++) {
    const uint8_t *packed = job->packed + v * job->layout->vector_bytes;
    const uint8_t *cells = job->ring + (v - job->first_vector) * job->layout->ring_columns * CELL;
    uint8_t *target = row + job->x * channels + smaller(v * LANES, channels - LANES);
    for (ptrdiff_t x = 0; x < width; x += TILE_PIXELS) {
      if (width - x > TILE_PIXELS / 2) {
        tile(job, packed, cells + x * stride * CELL, stride, target + x * channels, width - x,
             TILE_PIXELS);
      } else {
        tile(job, packed, cells + x * stride * CELL, stride, target + x * channels, width - x,
             TILE_PIXELS / 2);
      }
    }
  }
}

static void filter_row(const strip_job *job, uint8_t *row) {
  if (job->across.stride == 1) {
    filter_row_with(job, row, 1);
  } else {
    filter_row_with(job, row, job->across.stride);
  }
}

// Rows count from the task's first input position, and row i has slot i % ring_rows.
static void filter_strip(const al_task *task, strip_job *job) {
  const depthwise_layout *layout = job->layout;
  const al_convolution_axis *down = &task->step->convolution.vertical;
  const int32_t height = al_height(&task->step->inputs[AL_IMAGE]),
                ring_rows = (int32_t)layout->ring_rows;
  const int32_t origin = task->rows.begin * down->stride - down->before;
  int32_t made = 0;
  for (int32_t y = task->rows.begin, top = 0; y < task->rows.end; y++, top += down->stride) {
    for (made = (int32_t)larger(made, top); made < top + ring_rows; made++) {
      const int32_t row = al_input_at(down, origin + made, height);
      make_cells(job, row < 0 ? NULL : al_row(&task->inputs[AL_IMAGE], row),
                 job->ring + (size_t)(made % ring_rows) * layout->slot_bytes);
    }
    ptrdiff_t *offset = job->offsets;
    for (int32_t k = 0, slot = top % ring_rows; k < layout->filter.height;
         k++, slot += down->dilation) {
      if (slot >= ring_rows) slot -= ring_rows;
      for (ptrdiff_t cell = 0; cell < layout->cells_in_a_row; cell++) {
        const ptrdiff_t at = slot * (ptrdiff_t)layout->slot_bytes +
                             newest_tap(layout, cell) * job->across.dilation * CELL;
        *offset++ = at;
        for (ptrdiff_t part = 1; sizeof(weight_element) == 1 && part < layout->parts; part++)
          *offset++ = at;
      }
    }
    filter_row(job, al_row(&task->outputs[0], y));
  }
}

void AL_OWN(depthwise_q8_run)(const al_task *task) {
  const al_step *step = task->step;
  const depthwise_layout layout = *(const depthwise_layout *)task->state;
  strip_job job = {
      .layout = &layout,
      .packed = at(task->state, aligned(sizeof layout)),
      .ring = task->scratch,
      .channels = step->convolution.groups,
      .input_width = al_width(&step->inputs[AL_IMAGE]),
      .across = step->convolution.horizontal,
      .flip = pixel_flip(step),
      .rule = output_rule_of(step, layout.hazards),
  };
  memset(job.padding, step->convolution.input_zero, sizeof job.padding);
  if (!al_has_constant_filters(step)) {
    job.packed = job.ring + layout.ring_bytes;
    job.rule = output_rule_of(step, pack(step, &layout, al_filters_of(task->inputs), task->slices,
                                         job.ring + layout.ring_bytes));
  }
  const ptrdiff_t width = al_width(&step->outputs[0]);
  for (job.x = 0; job.x < width; job.x += layout.strip) {
    job.width = smaller(layout.strip, width - job.x);
    job.left = job.x * job.across.stride - job.across.before;
    job.columns = layout.ring_columns - (layout.strip - job.width) * job.across.stride;
    for (ptrdiff_t slice = task->slices.begin; slice < task->slices.end; slice++) {
      job.first_vector = first_vector(slice, layout.slices, layout.vectors);
      job.end_vector = first_vector(slice + 1, layout.slices, layout.vectors);
      filter_strip(task, &job);
    }
  }
  AL_OWN(finish_rows)(task, first_vector(task->slices.begin, layout.slices, layout.vectors) * LANES,
                      job.end_vector * LANES);
}

#endif
