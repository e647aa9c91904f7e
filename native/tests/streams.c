// The plan copies the first input, runs the step and copies its output. As a stream it has two
// bands and two lanes, and fills the input's ring with only the rows that each output row reads.
#include "tests/streams.h"

#include <stdlib.h>
#include <string.h>

#include "primitives/operands.h"
#include "tests/compare.h"
#include "tests/guarded.h"
#include "tests/plans.h"
#include "tests/random.h"

enum { SOURCE = AL_MAX_INPUTS, OUTPUT, RESULT, BUFFERS, LANES = 2 };

static int64_t bytes_of(const al_operand *operand) {
  return operand->strides[1] * al_height(operand);
}

static al_plan_step copying(al_operand operand, int32_t from, int32_t to, al_isa isa) {
  al_plan_step copy = {
      .isa = isa, .step = {AL_PRIMITIVE_COPY, 1, 1, .inputs = {operand}, .outputs = {operand}}};
  copy.step.inputs[0].buffer = from, copy.step.outputs[0].buffer = to;
  return copy;
}

// Returns the number of turns, and sets the rows of the input's ring and the output's.
static int32_t list_turns(const al_step *step, al_turn *turns, al_ring *rings) {
  const int32_t height = al_height(&step->outputs[0]), seam = random_between(1, height);
  int32_t count = 0;
  for (int32_t begin = 0, end; begin < height; begin = end) {
    const int32_t band = begin >= seam, stop = band ? height : seam;
    end = random_between(begin + 1, begin + 4 < stop ? begin + 4 : stop);
    for (int32_t y = begin; y < end; y++) {
      const al_range read = al_input_window(step, 0, (al_range){y, y + 1});
      if (read.begin < read.end) turns[count++] = (al_turn){0, band, read.begin, read.end};
    }
    turns[count++] = (al_turn){1, band, begin, end};
    turns[count++] = (al_turn){2, band, begin, end};
    const al_range window = al_input_window(step, 0, (al_range){begin, end});
    if (window.end - window.begin > rings[0].rows) rings[0].rows = window.end - window.begin;
    if (end - begin > rings[1].rows) rings[1].rows = end - begin;
  }
  return count;
}

// Makes the buffers that the plan writes, runs it, and returns the last of them.
static guarded run_plan(const al_plan_description *description, uintptr_t *buffers,
                        al_error *error) {
  const int written[] = {0, OUTPUT, RESULT};
  guarded blocks[3];
  for (int i = 0; i < 3; i++) {
    blocks[i] = guarded_allocate((size_t)description->buffer_bytes[written[i]], 8, one_in(2));
    buffers[written[i]] = (uintptr_t)blocks[i].bytes;
  }
  test_plan made;
  if (!write_plan(description, &made, error) && !load_plan(&made, error)) {
    al_plan_run(made.plan, buffers, 0, description->step_count, NULL, false, error);
  }
  free_plan(&made);
  guarded_free(blocks[0]);
  guarded_free(blocks[1]);
  return blocks[2];
}

const char *compare_with_stream(const al_step *given, al_isa isa) {
  static al_error error;
  al_kernel_choice choice;
  al_choose_kernel(given, isa, &choice, &error);
  if (choice.isa == AL_ISA_REFERENCE || given->primitive == AL_PRIMITIVE_COPY) return NULL;

  al_plan_step steps[3] = {[1] = {.isa = isa}};
  al_step *step = &steps[1].step;
  al_copy_step(step, given);
  al_rows inputs[AL_MAX_INPUTS];
  int64_t sizes[BUFFERS] = {0};
  uintptr_t buffers[BUFFERS] = {0};
  make_random_inputs(step, inputs);
  for (int32_t i = 0; i < step->input_count; i++) {
    al_operand *input = &step->inputs[i];
    input->buffer = i, input->strides[1] = inputs[i].pitch, input->offset = first_in_row(input);
    sizes[i] = bytes_of(input), buffers[i] = (uintptr_t)inputs[i].base;
  }
  step->outputs[0].buffer = OUTPUT;
  sizes[SOURCE] = sizes[0], buffers[SOURCE] = buffers[0];
  sizes[OUTPUT] = sizes[RESULT] = bytes_of(&step->outputs[0]);
  steps[0] = copying(step->inputs[0], SOURCE, 0, isa);
  steps[2] = copying(step->outputs[0], OUTPUT, RESULT, isa);
  al_plan_description description = {steps, sizes, 3, BUFFERS, .threads = 1};
  error.message[0] = 0;
  const guarded whole = run_plan(&description, buffers, &error);

  al_ring rings[] = {{0, 1, 0, inputs[0].pitch}, {OUTPUT, 1, 0, step->outputs[0].strides[1]}};
  al_turn *turns = malloc(3 * (size_t)al_height(&step->outputs[0]) * sizeof *turns);
  const al_stream stream = {0, 3, LANES, rings, turns, 2, list_turns(step, turns, rings)};
  for (int i = 0; i < 2; i++) sizes[rings[i].buffer] = LANES * rings[i].rows * rings[i].pitch;
  description.streams = &stream, description.stream_count = 1, description.threads = LANES;
  const guarded streamed = run_plan(&description, buffers, &error);

  const char *fault =
      memcmp(streamed.bytes, whole.bytes, whole.size) ? "a stream changes bits" : NULL;
  if (error.message[0]) fault = error.message;
  guarded_free(whole);
  guarded_free(streamed);
  free(turns);
  for (int32_t i = 0; i < step->input_count; i++) free(inputs[i].base);
  return fault;
}
