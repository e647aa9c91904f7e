// Works the thread pool, the trace rings and the executor from several threads at once, for
// ThreadSanitizer to watch. `make races` builds and runs it. It also checks every result.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "platform/platform.h"
#include "tests/plans.h"

#define CHECK(condition)                                                     \
  do {                                                                       \
    if (!(condition)) {                                                      \
      fprintf(stderr, "%s:%d: %s failed\n", __FILE__, __LINE__, #condition); \
      exit(1);                                                               \
    }                                                                        \
  } while (0)

enum { CALLERS = 3, THREADS = 4, SLEEP_MICROSECONDS = 600 };  // a worker is asleep by then

static void on_each_caller(void *(*function)(void *), void *argument) {
  pthread_t callers[CALLERS];
  for (int i = 0; i < CALLERS; i++) CHECK(!pthread_create(&callers[i], NULL, function, argument));
  for (int i = 0; i < CALLERS; i++) pthread_join(callers[i], NULL);
}

// The pool. A job's memory is plain, so only the hand-over orders its uses.

enum { JOBS = 1500, PIECES = 16 };

typedef struct {
  atomic_int taken;
  int threads, value, pieces[PIECES];
} job;

static atomic_int pieces_of_workers;

static void take_pieces(void *context, int32_t thread) {
  job *shared = context;
  CHECK(thread < shared->threads);
  for (int piece;
       (piece = atomic_fetch_add_explicit(&shared->taken, 1, memory_order_relaxed)) < PIECES;) {
    shared->pieces[piece] += shared->value;
    if (thread) atomic_fetch_add_explicit(&pieces_of_workers, 1, memory_order_relaxed);
    if (shared->value % 64 == piece) usleep(SLEEP_MICROSECONDS);  // lets others in, or straggles
  }
}

static void *hand_out_jobs(void *unused) {
  for (int number = 1; number <= JOBS; number++) {
    job shared = {.threads = 1 + number % 7, .value = number};
    al_threads_run(shared.threads, take_pieces, &shared);
    for (int piece = 0; piece < PIECES; piece++) CHECK(shared.pieces[piece] == number);
  }
  return unused;
}

// The executor and the rings. Two steps turn the image upside down, so each thread reads what
// another wrote. Two more pass it through a ring, as a stream.

enum { HEIGHT = 32, PITCH = 4096, BYTES = HEIGHT * PITCH, BAND = 4, RUNS = 24 };
enum { INPUT, FLIPPED, UPRIGHT, RING, OUTPUT, BUFFERS };

static al_plan_step copy_step(int from, int to, bool flips) {
  al_operand image = {AL_UINT64, 4, {1, HEIGHT, PITCH / 8, 1}, {BYTES, PITCH, 8, 8}, 0, 0, NULL};
  al_step step = {AL_PRIMITIVE_COPY, 1, 1, .inputs = {image}, .outputs = {image}};
  step.inputs[0].buffer = from, step.outputs[0].buffer = to;
  if (flips) step.inputs[0].offset = BYTES - PITCH, step.inputs[0].strides[1] = -PITCH;
  return (al_plan_step){.isa = AL_ISA_REFERENCE, .step = step};
}

static test_plan make_plan(void) {
  const al_plan_step steps[] = {copy_step(INPUT, FLIPPED, true), copy_step(FLIPPED, UPRIGHT, true),
                                copy_step(UPRIGHT, RING, false), copy_step(RING, OUTPUT, false)};
  const al_ring ring = {.buffer = RING, .rows = 1, .pitch = PITCH};
  al_turn turns[2 * HEIGHT];
  for (int i = 0; i < 2 * HEIGHT; i++) {
    turns[i] = (al_turn){2 + i % 2, i / 2 / BAND, i / 2, i / 2 + 1};
  }
  const al_stream stream = {.first_step = 2,
                            .end_step = 4,
                            .lanes = THREADS,
                            .rings = &ring,
                            .turns = turns,
                            .ring_count = 1,
                            .turn_count = 2 * HEIGHT};
  const int64_t sizes[BUFFERS] = {BYTES, BYTES, BYTES, BYTES, BYTES};
  const al_plan_description description = {.steps = steps,
                                           .buffer_bytes = sizes,
                                           .step_count = 4,
                                           .buffer_count = BUFFERS,
                                           .threads = THREADS,
                                           .streams = &stream,
                                           .stream_count = 1};
  test_plan made;
  al_error error;
  CHECK(!write_plan(&description, &made, &error) && !load_plan(&made, &error));
  return made;
}

typedef struct {
  al_plan *plan;
  al_trace *trace;
  atomic_bool cancels, done;
  size_t spans;
} watched_plan;

static void *drain_and_cancel(void *argument) {
  watched_plan *watched = argument;
  al_span spans[8];
  for (;;) {
    const bool last = watched->done;
    const size_t count = al_trace_drain(watched->trace, spans, 8);
    for (size_t i = 0; i < count; i++) CHECK(spans[i].start_ns <= spans[i].end_ns);
    watched->spans += count;
    if (watched->cancels) al_plan_cancel(watched->plan);
    if (!count && last) return NULL;
    if (!count) usleep(100);
  }
}

static void *run_a_plan(void *unused) {
  test_plan made = make_plan();
  watched_plan watched = {.plan = made.plan};
  al_error error;
  CHECK(!al_trace_create(THREADS, 16, &watched.trace, &error));  // so small that it overflows
  uint8_t *memory = malloc(BUFFERS * BYTES);
  uintptr_t buffers[BUFFERS];
  for (int i = 0; i < BUFFERS; i++) buffers[i] = (uintptr_t)(memory + i * BYTES);
  pthread_t watcher;
  CHECK(memory && !pthread_create(&watcher, NULL, drain_and_cancel, &watched));
  for (int run = 0; run < RUNS; run++) {
    for (int y = 0; y < HEIGHT; y++) memset(memory + y * PITCH, run + y, PITCH);
    watched.cancels = run >= RUNS / 2;
    const al_status status = al_plan_run(watched.plan, buffers, 0, 4, watched.trace, false, &error);
    CHECK(status ? watched.cancels && status == AL_CANCELLED
                 : !memcmp(memory, memory + OUTPUT * BYTES, BYTES));
  }
  watched.done = true;
  pthread_join(watcher, NULL);
  CHECK(watched.spans && watched.spans + al_trace_dropped(watched.trace) >= RUNS * HEIGHT);
  al_trace_destroy(watched.trace);
  free_plan(&made);
  free(memory);
  return unused;
}

int main(void) {
  on_each_caller(hand_out_jobs, NULL);
  CHECK(pieces_of_workers > 0);
  on_each_caller(run_a_plan, NULL);
  puts("The pool, the trace rings and the executor ran without a race.");
}
