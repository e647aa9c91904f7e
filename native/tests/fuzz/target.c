// The bytes are a header, which picks a random valid step, and then edits to it, to its plan and
// to the plan's image.
// Each buffer and table is just as long as the plan says, so a byte too far is a fault.
#include "tests/fuzz/target.h"

#include <math.h>
#include <sanitizer/asan_interface.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

#include "runtime/program.h"
#include "tests/fuzz/draft.h"
#include "tests/fuzz/edits.h"
#include "tests/plans.h"
#include "tests/random.h"
#include "tests/steps.h"

enum { MAX_EDITS = 16, HANG_SECONDS = 20 };
enum { SMALL_BYTES = 1 << 16 };  // a larger plan is made but not run: it may rightly take long
enum { CONSTANT_INPUTS = 1, TRACED = 2, STREAMED = 4, TURN_BY_TURN = 8, LENT_SCRATCH = 16 };
enum { FIRST_PLAN_EDIT = 200, FIRST_IMAGE_EDIT = 240 };  // the kinds below them edit the step
enum { MARGIN = 256 };

typedef struct {
  uint8_t primitive, seed[3], isa, threads, options, ringed;
  edit edits[MAX_EDITS];
} recipe;

fuzz_counts plans_fuzzed;

static al_isa available_isa(uint8_t choice) {
  while (!al_isa_available((al_isa)(choice % AL_ISA_COUNT))) choice++;
  return (al_isa)(choice % AL_ISA_COUNT);
}

static int64_t held(double bytes) { return bytes < 0x1p62 ? (int64_t)bytes : INT64_MAX; }

// Returns the bytes of its elements, which with strides of 0 are more than those of its buffer.
static double give_buffer(draft *plan, al_operand *operand) {
  double before = 0, after = (double)al_dtype_size(operand->dtype), bytes = after;
  for (int axis = 0; axis < operand->rank && axis < AL_MAX_RANK; axis++) {
    const double reach = (double)operand->strides[axis] * (operand->shape[axis] - 1.0);
    *(reach < 0 ? &before : &after) += fabs(reach);
    bytes *= operand->shape[axis];
  }
  operand->buffer = plan->description.buffer_count++;
  operand->offset = held(before);
  plan->buffer_bytes[operand->buffer] = held(before + after);
  return bytes;
}

static void edit_plan(draft *plan, edit change) {
  al_plan_step *step = &plan->steps[change.which % plan->description.step_count];
  al_operand *operand = any_operand(&step->step, change.where);
  al_ring *ring = &plan->rings[change.where % (plan->stream.ring_count + 1) % MAX_OPERANDS];
  al_turn *turn = &plan->turns[change.where % (plan->stream.turn_count + 1) % MAX_TURNS];
  al_stream *stream = &plan->stream;
  int64_t *const wide[] = {&plan->buffer_bytes[change.where % plan->description.buffer_count],
                           &operand->offset,
                           &operand->strides[1],
                           &ring->offset,
                           &ring->pitch,
                           &step->scratch.offset,
                           &step->scratch.pitch};
  int32_t *const narrow[] = {&operand->buffer, &ring->buffer,         &ring->rows,
                             &turn->step,      &turn->band,           &turn->row_begin,
                             &turn->row_end,   &stream->first_step,   &stream->end_step,
                             &stream->lanes,   &step->scratch.buffer, &step->scratch.threads};
  const size_t field = change.kind % (COUNT(wide) + COUNT(narrow));
  if (field < COUNT(wide)) {
    *wide[field] = edge_number(*wide[field], change.value);
  } else {
    *narrow[field - COUNT(wide)] = (int32_t)edge_number(*narrow[field - COUNT(wide)], change.value);
  }
}

static bool has_small_buffers(const draft *plan) {
  for (int32_t i = 0; i < plan->description.buffer_count; i++) {
    if (plan->buffer_bytes[i] < 1 || plan->buffer_bytes[i] > SMALL_BYTES) return false;
  }
  return true;
}

static void fill_buffers(draft *plan) {
  for (int32_t i = 0; i < plan->description.buffer_count; i++) {
    const size_t bytes = (size_t)plan->buffer_bytes[i];
    const al_dtype dtype = one_in(2) ? AL_UINT8 : AL_FLOAT32;
    void *aligned = NULL;
    if (posix_memalign(&aligned, AL_ALIGNMENT, bytes)) abort();
    char *buffer = memset(aligned, 0, bytes);
    // Drawing every byte would take most of the time.
    const size_t drawn = bytes < 1036 ? bytes : 1036;
    fill_randomly(buffer, dtype, (ptrdiff_t)(drawn / al_dtype_size(dtype)),
                  (texture)random_between(0, TEXTURE_COUNT - 1));
    for (size_t at = drawn; at < bytes; at += drawn) {
      memcpy(buffer + at, buffer, bytes - at < drawn ? bytes - at : drawn);
    }
    plan->buffers[i] = (uintptr_t)buffer;
  }
}

// All inputs but the first, as a layer's weights are.
static void mark_constants(draft *plan) {
  al_step *step = &plan->steps[0].step;
  for (int32_t i = 1; i < step->input_count && i < AL_MAX_INPUTS; i++) {
    al_operand *input = &step->inputs[i];
    if (input->buffer < 0 || input->buffer >= plan->description.buffer_count) continue;
    input->constant = true;
    plan->constants[input->buffer] = plan->buffers[input->buffer];
  }
}

static void run(const draft *plan, al_plan *made, uint8_t options) {
  al_trace *trace = NULL;
  al_error error;
  if (options & TRACED) al_trace_create(plan->description.threads, 4, &trace, &error);
  if (options & TURN_BY_TURN && plan->description.stream_count) {
    al_plan_take_turns(made, plan->buffers, 0, 0, plan->stream.turn_count, &error);
  } else {
    al_plan_run(made, plan->buffers, 0, plan->description.step_count, trace, false, &error);
  }
  if (trace) al_trace_destroy(trace);
  plans_fuzzed.ran++;
  plans_fuzzed.streamed += plan->description.stream_count;
}

// In the image, each step's tables and state are followed by the next one's.
static void poison_margins(const al_image *image) {
  const al_program_view program = al_program_of(image);
  for (int32_t i = 0; i < image->steps.count; i++) {
    const al_image_step *record = &program.steps[i];
    const al_step *step = al_step_at(&program, i);
    al_kernel_choice choice;
    al_choose_kernel(step, (al_isa)record->isa, &choice, &(al_error){0});
    ASAN_POISON_MEMORY_REGION((const char *)(step + 1) + step->table_bytes, MARGIN);
    const char *state = al_image_at(image, record->state);
    if (record->state) ASAN_POISON_MEMORY_REGION(state + choice.needs.state_bytes, MARGIN);
  }
}

// Changes a word of the header or the records. Returns whether the plan may still be run, which it
// may not if the image now lies about what only the caller can know: its buffers and its states.
static bool edit_image(al_image *image, edit change) {
  const al_program_view program = al_program_of(image);
  const size_t words = image->band_ends.offset / 4 + (size_t)image->band_ends.count;
  const size_t early = image->rings.offset / 4;  // the turns could outnumber all the rest
  const size_t number = (size_t)(change.which << 8 | change.where);
  int32_t *word = (int32_t *)image + number % (change.kind % 4 ? early : words);
  *word = (int32_t)edge_number(*word, change.value);
  const char *place = (const char *)word, *steps = (const char *)program.steps;
  if (place < steps) return word < (int32_t *)&image->buffers;
  const size_t field = (size_t)(place - steps) % sizeof(al_image_step);
  return place >= (const char *)program.streams || field < offsetof(al_image_step, packed) ||
         field >= offsetof(al_image_step, scratch);
}

static void try_plan(draft *plan, bool is_small, uint8_t options, const edit *of_image) {
  if (is_small) fill_buffers(plan);
  if (is_small && options & CONSTANT_INPUTS && !plan->description.stream_count) {
    mark_constants(plan);
  }
  test_plan made;
  al_error error = {0};
  al_status status = write_plan(&plan->description, &made, &error);
  if (!status && !of_image) poison_margins(made.image);
  const bool is_honest = status || !of_image || edit_image(made.image, *of_image);
  if (!status) status = load_plan(&made, &error);
  if (!status) {
    plans_fuzzed.accepted++;
    if (is_small && is_honest) run(plan, made.plan, options);
  } else if (!error.message[0]) {
    abort();  // a refusal gives its reason
  }
  free_plan(&made);
  for (int32_t i = 0; i < plan->description.buffer_count; i++) free((void *)plan->buffers[i]);
}

static void lend_scratch(draft *plan, size_t bytes) {
  const int32_t buffer = plan->description.buffer_count++, threads = plan->description.threads;
  const int64_t pitch = (int64_t)(bytes / AL_ALIGNMENT + 1) * AL_ALIGNMENT;
  plan->steps[0].scratch = (al_scratch){buffer, threads, 0, pitch};
  plan->buffer_bytes[buffer] = pitch * threads;
}

static void follow(const recipe *given, size_t edit_count) {
  static test_step original;
  make_random_step((al_primitive)(given->primitive % AL_PRIMITIVE_COUNT), &original);
  draft plan = {
      .description = {plan.steps, plan.buffer_bytes, 1, .threads = 1 + given->threads % 3,
                      .constants = plan.constants, .margin = MARGIN},
      .steps = {{.isa = available_isa(given->isa), .step = original.step}},
      .subject = &plan.steps[0].step,
  };
  const edit *const end = given->edits + edit_count, *of_table = NULL, *of_image = NULL;
  for (const edit *change = given->edits; change < end; change++) {
    if (change->kind < FIRST_PLAN_EDIT) edit_step(plan.subject, *change);
    if (change->kind < FIRST_PLAN_EDIT && edits_a_table(*change)) of_table = change;
  }
  void *tables = copy_tables(plan.subject, &original.step, of_table);
  double bytes = give_buffer(&plan, &plan.subject->outputs[0]);
  for (int i = 0; any_operand(plan.subject, i) != &plan.subject->outputs[0]; i++) {
    bytes += give_buffer(&plan, &plan.subject->inputs[i]);
  }
  al_kernel_choice choice;
  const bool valid = !al_choose_kernel(plan.subject, plan.steps[0].isa, &choice, &(al_error){0});
  if (valid && bytes <= SMALL_BYTES && choice.needs.scratch_bytes <= SMALL_BYTES) {
    if (given->options & LENT_SCRATCH) lend_scratch(&plan, choice.needs.scratch_bytes);
    if (given->options & STREAMED) stream_draft(&plan, given->ringed);
  }
  for (const edit *change = given->edits; change < end; change++) {
    if (change->kind >= FIRST_IMAGE_EDIT) {
      of_image = change;
    } else if (change->kind >= FIRST_PLAN_EDIT) {
      edit_plan(&plan, *change);
    }
  }
  try_plan(&plan, bytes <= SMALL_BYTES && has_small_buffers(&plan), given->options, of_image);
  free(tables);
}

static void report_hang(int signal_number) {
  (void)signal_number;
  abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  recipe given = {0};
  if (size > sizeof given) size = sizeof given;
  memcpy(&given, data, size);
  // CPU time is counted, so a busy machine makes no hang.
  signal(SIGPROF, report_hang);
  setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = HANG_SECONDS}, NULL);
  seed_random((uint64_t)(given.seed[0] | given.seed[1] << 8 | given.seed[2] << 16));
  plans_fuzzed.tried++;
  const size_t header = offsetof(recipe, edits);
  follow(&given, size > header ? (size - header) / sizeof(edit) : 0);
  return 0;
}

// A plan may ask for any amount of memory, and must get an error for too much.
const char *__asan_default_options(void);
__attribute__((visibility("default"))) const char *__asan_default_options(void) {
  return "allocator_may_return_null=1:max_allocation_size_mb=24:malloc_context_size=3";
}

const char *__ubsan_default_options(void);
__attribute__((visibility("default"))) const char *__ubsan_default_options(void) {
  return "print_stacktrace=1";
}
