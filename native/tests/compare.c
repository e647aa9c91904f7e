// The reference computes the whole output in one call, on packed rows. The kernel under test gets
// guarded rows of any pitch, in random ranges, sometimes in place and sometimes through ring
// buffers that hold no more than al_input_window promises.
#include "tests/compare.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "primitives/element.h"
#include "primitives/kernel.h"
#include "primitives/operands.h"
#include "tests/guarded.h"
#include "tests/random.h"
#include "tests/steps.h"

// The bytes that one row spans, and where its first element lies among them.
typedef struct {
  size_t bytes, first;
} row_span;

static row_span span_of(const al_operand *operand) {
  row_span span = {al_dtype_size(operand->dtype), 0};
  for (int axis = 2; axis < operand->rank; axis++) {
    const int64_t reach = operand->strides[axis] * (operand->shape[axis] - 1);
    span.bytes += (size_t)llabs(reach);
    if (reach < 0) span.first += (size_t)-reach;
  }
  return span;
}

ptrdiff_t first_in_row(const al_operand *operand) { return (ptrdiff_t)span_of(operand).first; }

static al_rows from_first_element(al_rows rows, const al_operand *operand) {
  rows.base += first_in_row(operand);
  return rows;
}

// Operands are numbered with the inputs first.
enum { MAX_OPERANDS = AL_MAX_INPUTS + 1 };

static const al_operand *operand_of(const al_step *step, int index) {
  return index < step->input_count ? &step->inputs[index] : &step->outputs[0];
}

typedef struct {
  const al_kernel *kernel;
  guarded state, scratch;
  al_kernel_needs needs;
} prepared_kernel;

static prepared_kernel prepare_kernel(const al_step *step, al_isa isa,
                                      const void *const *constants) {
  al_kernel_choice choice;
  al_error error;
  if (al_choose_kernel(step, isa, &choice, &error) != AL_OK) abort();
  prepared_kernel prepared = {al_kernel_at(choice.isa, step->primitive, choice.index),
                              .needs = choice.needs};
  // A state is moved before it is used, and so can hold no address.
  const size_t bytes = choice.needs.state_bytes;
  const guarded first = guarded_allocate(bytes, AL_ALIGNMENT, one_in(2));
  al_prepare_state(step, &choice, constants, first.bytes);
  if (!guarded_is_intact(first)) abort();
  prepared.state = guarded_allocate(bytes, AL_ALIGNMENT, one_in(2));
  memcpy(prepared.state.bytes, first.bytes, bytes);
  guarded_free(first);
  prepared.scratch = guarded_allocate(choice.needs.scratch_bytes, AL_ALIGNMENT, one_in(2));
  return prepared;
}

// Returns whether the kernel stayed inside its state and scratch.
static bool release_kernel(prepared_kernel prepared) {
  const bool intact = guarded_is_intact(prepared.state) && guarded_is_intact(prepared.scratch);
  guarded_free(prepared.state);
  guarded_free(prepared.scratch);
  return intact;
}

static void run_rows(const al_step *step, prepared_kernel prepared, const al_rows *operands,
                     al_range rows) {
  al_task task = {
      .step = step, .state = prepared.state.bytes, .scratch = prepared.scratch.bytes, .rows = rows};
  for (int i = 0; i < step->input_count; i++) {
    if (!(prepared.needs.packed_inputs >> i & 1))
      task.inputs[i] = from_first_element(operands[i], &step->inputs[i]);
  }
  task.outputs[0] = from_first_element(operands[step->input_count], &step->outputs[0]);
  do {
    const int32_t done = task.slices.end, all = prepared.needs.slices;
    task.slices = (al_range){done, done == all || one_in(2) ? all : random_between(done + 1, all)};
    memset(task.scratch, CANARY, prepared.scratch.size);
    prepared.kernel->run(&task);
  } while (task.slices.end < prepared.needs.slices);
}

static al_rows blank_rows(const al_operand *operand) {
  const size_t row_bytes = span_of(operand).bytes, bytes = row_bytes * (size_t)al_height(operand);
  return (al_rows){.base = memset(malloc(bytes), CANARY, bytes), .pitch = (ptrdiff_t)row_bytes};
}

void make_random_inputs(const al_step *step, al_rows *inputs) {
  const texture kind = (texture)random_between(0, TEXTURE_COUNT - 1);
  const test_steps *tested = all_test_steps[step->primitive];
  for (int i = 0; i < step->input_count; i++) {
    const al_operand *operand = &step->inputs[i];
    inputs[i] = blank_rows(operand);
    const size_t bytes = (size_t)(inputs[i].pitch * al_height(operand));
    fill_randomly(inputs[i].base, operand->dtype,
                  (ptrdiff_t)(bytes / al_dtype_size(operand->dtype)), kind);
    if (tested->adjust_input) tested->adjust_input(step, i, inputs[i].base, bytes);
  }
}

// Fills the inputs and computes the output. The caller frees each `base`.
static bool compute_expected(const al_step *step, al_rows *expected) {
  make_random_inputs(step, expected);
  expected[step->input_count] = blank_rows(&step->outputs[0]);
  const prepared_kernel reference = prepare_kernel(step, AL_ISA_REFERENCE, NULL);
  run_rows(step, reference, expected, (al_range){0, al_height(&step->outputs[0])});
  return release_kernel(reference);
}

// Floats may differ in a NaN's bits and a zero's sign, and in the order of a sum.
static const char *compare_row(const al_step *step, int32_t y, const void *actual,
                               const void *expected) {
  static char message[128];
  const al_operand *output = &step->outputs[0];
  if (memcmp(actual, expected, span_of(output).bytes) == 0) return NULL;
  const test_steps *tested = all_test_steps[step->primitive];
  if (tested->moves_bytes && tested->moves_bytes(step)) return "the bytes differ";
  const bool reorders = tested->reordered_sums && output->dtype == AL_FLOAT32;
  const float tolerance = reorders ? 256 * 1e-6f * (float)tested->reordered_sums(step) : 0;
  for (ptrdiff_t x = 0; x < al_row_length(output); x++) {
    const float got = al_read_element(output->dtype, actual, x),
                wanted = al_read_element(output->dtype, expected, x);
    if (got == wanted || fabsf(got - wanted) <= tolerance || (isnan(got) && isnan(wanted)))
      continue;
    snprintf(message, sizeof message, "element %td of row %d is %.9g, not %.9g", x, y, got, wanted);
    return message;
  }
  return output->dtype == AL_FLOAT32 || output->dtype == AL_FLOAT16 ? NULL : "the bits differ";
}

static al_range rows_of(const al_step *step, int index, al_range output_rows) {
  return index < step->input_count ? al_input_window(step, index, output_rows) : output_rows;
}

static al_range strip_from(const al_step *step, int32_t begin, int32_t strip) {
  const int32_t height = al_height(&step->outputs[0]);
  return (al_range){begin, begin + strip < height ? begin + strip : height};
}

static plane allocate_operand(const al_step *step, int index, int32_t strip, bool ring) {
  const al_operand *operand = operand_of(step, index);
  int32_t rows = ring ? 1 : al_height(operand);
  for (int32_t y = 0; ring && y < al_height(&step->outputs[0]); y += strip) {
    const al_range window = rows_of(step, index, strip_from(step, y, strip));
    if (window.end - window.begin > rows) rows = window.end - window.begin;
  }
  const size_t alignment = step->primitive == AL_PRIMITIVE_COPY ? 1 : al_dtype_size(operand->dtype);
  plane image = plane_allocate(rows, span_of(operand).bytes, alignment);
  image.rows.ring_rows = ring ? rows : 0;
  return image;
}

// Puts the rows `window` of `source` into a blank plane.
static void load_window(const plane *image, const al_rows *source, al_range window) {
  for (int32_t y = window.begin; y < window.end; y++)
    memcpy(al_row(&image->rows, y), al_row(source, y), image->row_bytes);
}

// Blanks the rows `window` again. Returns whether nothing else had changed, and nor had those rows
// unless they were to be `written`.
static bool unload_window(const plane *image, const al_rows *source, al_range window,
                          bool written) {
  for (int32_t y = window.begin; y < window.end; y++) {
    void *row = al_row(&image->rows, y);
    if (!written && memcmp(row, al_row(source, y), image->row_bytes) != 0) return false;
    memset(row, CANARY, image->row_bytes);
  }
  return plane_is_blank(image);
}

static const char *check_strip(const al_step *step, prepared_kernel prepared, const plane *planes,
                               const al_rows *expected, al_range rows, int in_place) {
  const int output = step->input_count, target = in_place >= 0 ? in_place : output;
  al_rows operands[MAX_OPERANDS];
  for (int i = 0; i < output; i++) {
    load_window(&planes[i], &expected[i], rows_of(step, i, rows));
    operands[i] = planes[i].rows;
  }
  operands[output] = planes[target].rows;
  run_rows(step, prepared, operands, rows);
  for (int32_t y = rows.begin; y < rows.end; y++) {
    const char *fault =
        compare_row(step, y, al_row(&operands[output], y), al_row(&expected[output], y));
    if (fault) return fault;
  }
  for (int i = 0; i <= output; i++) {
    if (!unload_window(&planes[i], &expected[i], rows_of(step, i, rows),
                       i == target || i == output))
      return "a byte outside the output's rows was written";
  }
  return NULL;
}

// The input whose bytes the output takes, or -1.
static int choose_in_place(const al_step *step) {
  const int input = random_between(0, step->input_count - 1);
  const bool same_size =
      al_dtype_size(step->inputs[input].dtype) == al_dtype_size(step->outputs[0].dtype);
  const bool allowed = input < all_test_steps[step->primitive]->overwrites;
  const bool fills = same_size && al_same_shape(&step->inputs[input], &step->outputs[0]);
  return allowed && fills && one_in(2) ? input : -1;
}

const char *compare_with_reference(const al_step *step, al_isa isa) {
  al_rows expected[MAX_OPERANDS];
  plane planes[MAX_OPERANDS];
  const char *fault = compute_expected(step, expected) ? NULL : "the reference overran its scratch";
  const int32_t height = al_height(&step->outputs[0]);
  const int32_t strip = one_in(2) ? height : random_between(1, height);
  const int in_place = choose_in_place(step);
  for (int i = 0; i <= step->input_count; i++)
    planes[i] = allocate_operand(step, i, strip, one_in(2));

  al_step with_constants;
  al_copy_step(&with_constants, step);
  const void *constants[AL_MAX_INPUTS];
  for (int i = 1; i < step->input_count && !one_in(4); i++) {
    with_constants.inputs[i].constant = true;
    constants[i] = from_first_element(expected[i], &step->inputs[i]).base;
    with_constants.inputs[i].strides[1] = expected[i].pitch;
  }
  step = &with_constants;
  const prepared_kernel prepared = prepare_kernel(step, isa, constants);
  for (int32_t y = 0; y < height && !fault; y += strip) {
    fault = check_strip(step, prepared, planes, expected, strip_from(step, y, strip), in_place);
  }
  if (!release_kernel(prepared)) fault = "the kernel overran its state or scratch";
  for (int i = 0; i <= step->input_count; i++) {
    guarded_free(planes[i].block);
    free(expected[i].base);
  }
  return fault;
}
