// Lookup, pad and gather.
//
// A lookup keeps its table in vector registers and shuffles a vector of bytes through it. Pad and
// gather move whole rows or pixels; a constant border is copied from one row that `prepare` wrote.
#include "cpu/kernels/tiles.h"
#include "cpu/positions.h"

// A call to memcpy costs more than moving a short run.
AL_INLINE void move_run(uint8_t *target, const uint8_t *source, ptrdiff_t bytes) {
  if (bytes < 16 || bytes > 256) {
    memcpy(target, source, (size_t)bytes);
    return;
  }
  FOR_EACH_OVERLAPPING_TILE(bytes, 16, memcpy(target + x, source + x, (size_t)count));
}

static ptrdiff_t row_bytes(const al_operand *image) {
  return al_row_length(image) * (ptrdiff_t)al_dtype_size(image->dtype);
}

static bool gives_bytes(const al_step *step) { return al_dtype_size(step->outputs[0].dtype) == 1; }

AL_INLINE void look_up(const byte_table *table, const uint8_t *source, uint8_t *target,
                       ptrdiff_t count) {
  tile_stage stage;
  const vu8 entries = u8_lookup(table, u8_load(readable(source, count, U8_LANES, 1, &stage)));
  store_u8_tile(target, count, &entries, 1);
}

static void run_lookup(const al_task *task) {
  const byte_table table = byte_table_load(al_row(&task->inputs[1], 0));
  const ptrdiff_t length = al_row_length(&task->step->outputs[0]);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const uint8_t *source = al_row(&task->inputs[0], y);
    uint8_t *target = al_row(&task->outputs[0], y);
    FOR_EACH_TILE(length, U8_LANES, look_up(&table, source + x, target + x, count));
  }
}

static al_kernel_needs pad_needs(const al_step *step) {
  return (al_kernel_needs){.state_bytes = (size_t)row_bytes(&step->outputs[0])};
}

static void prepare_pad(const al_step *step, void *state) {
  const size_t size = al_dtype_size(step->outputs[0].dtype),
               bytes = (size_t)row_bytes(&step->outputs[0]);
  memcpy(state, step->pad.value, size);
  for (size_t done = size; done < bytes; done *= 2)
    memcpy((uint8_t *)state + done, state, done < bytes - done ? done : bytes - done);
}

static void pad_columns(const al_task *task, const uint8_t *source, uint8_t *target,
                        al_range columns, ptrdiff_t pixel) {
  const al_pad *pad = &task->step->pad;
  if (pad->mode == AL_PAD_CONSTANT) {
    move_run(target + columns.begin * pixel, task->state, (columns.end - columns.begin) * pixel);
    return;
  }
  for (int32_t x = columns.begin; x < columns.end; x++) {
    const int32_t shown =
        al_pad_position(pad->mode, x - pad->left, al_width(&task->step->inputs[0]));
    move_run(target + x * pixel, source + shown * pixel, pixel);
  }
}

static void run_pad(const al_task *task) {
  const al_operand *input = &task->step->inputs[0], *output = &task->step->outputs[0];
  const al_pad *pad = &task->step->pad;
  const ptrdiff_t size = (ptrdiff_t)al_dtype_size(input->dtype), width = al_width(input);
  const ptrdiff_t pixel = al_channels(input) * size, padded_pixel = al_channels(output) * size;
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    const int32_t row = al_pad_position(pad->mode, y - pad->top, al_height(input));
    uint8_t *target = al_row(&task->outputs[0], y);
    if (row < 0 || padded_pixel > pixel) memcpy(target, task->state, (size_t)row_bytes(output));
    if (row < 0) continue;
    const uint8_t *source = al_row(&task->inputs[0], row);
    uint8_t *inside = target + pad->left * padded_pixel + pad->front * size;
    if (padded_pixel > pixel) {
      for (ptrdiff_t x = 0; x < width; x++)
        move_run(inside + x * padded_pixel, source + x * pixel, pixel);
      continue;
    }
    pad_columns(task, source, target, (al_range){0, pad->left}, pixel);
    memcpy(inside, source, (size_t)(width * pixel));
    pad_columns(task, source, target, (al_range){pad->left + al_width(input), al_width(output)},
                pixel);
  }
}

static void run_gather(const al_task *task) {
  const ptrdiff_t bytes = row_bytes(&task->step->outputs[0]);
  for (int32_t y = task->rows.begin; y < task->rows.end; y++) {
    move_run(al_row(&task->outputs[0], y), al_row(&task->inputs[0], al_gathered_row(task, y)),
             bytes);
  }
}

const al_kernel AL_KERNELS(lookup)[] = {
    {"lookup_u8", AL_PRIMITIVE_LOOKUP, gives_bytes, .run = run_lookup},
    {0},
};

const al_kernel AL_KERNELS(pad)[] = {
    {"pad", AL_PRIMITIVE_PAD, al_is_any_step, pad_needs, prepare_pad, run_pad},
    {0},
};

const al_kernel AL_KERNELS(gather)[] = {
    {"gather", AL_PRIMITIVE_GATHER, al_is_any_step, .run = run_gather},
    {0},
};
