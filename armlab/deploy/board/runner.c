// The program that a board runs: an export, named "model", that takes requests on its standard
// input and answers on its output. remote_program.py is the other end, and writes runner_plan.h.
//
//   at the start   it sends DONE, receives the image, and sends DONE
//   for a request  it receives the number of timed runs, whether inputs follow, and those. With no
//                  timed runs it makes one run, and sends DONE and the results. Otherwise it sends
//                  SPANS a few times, and then DONE
#define _GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "armlab/plan.h"
#include "model.h"
#include "runtime/trace.h"

typedef struct {
  size_t offset, bytes;
} region;

#include "runner_plan.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

// DONE has the count of dropped spans, SPANS of the spans that follow, and FAILED of the bytes of
// the al_error that follows.
enum { DONE, SPANS, FAILED };
enum { RING_SPANS = RUNS_BETWEEN_DRAINS * SPANS_IN_A_RUN, GAVE_UP = 70 };

_Alignas(MODEL_ALIGNMENT) unsigned char al_exported_image[IMAGE_BYTES];
static _Alignas(MODEL_ALIGNMENT) unsigned char memory[MODEL_MEMORY_BYTES];
static unsigned char given[GIVEN_BYTES + 1];  // a run may overwrite its inputs
static FILE *answers;

static void give_up(const char *why) {
  fprintf(stderr, "%s\n", why);
  _exit(GAVE_UP);
}

static void receive(void *data, size_t bytes) {
  if (fflush(answers) || fread(data, 1, bytes, stdin) < bytes) _exit(0);
}

static void answer(int64_t kind, int64_t count, const void *data, size_t bytes) {
  fwrite((int64_t[]){kind, count}, sizeof(int64_t), 2, answers);
  if (bytes) fwrite(data, 1, bytes, answers);
}

// So that a cancelled run, or one whose connection is lost, does not keep the board busy.
static void *end_with_the_connection(void *unused) {
  struct pollfd input = {.fd = STDIN_FILENO, .events = POLLRDHUP};
  while (poll(&input, 1, -1) < 1) continue;
  _exit(0);
  return unused;
}

static void keep_to_the_big_cores(void) {
  if (COUNT(big_cores) < THREADS) return;
  cpu_set_t cores;
  CPU_ZERO(&cores);
  for (size_t i = 0; i < COUNT(big_cores); i++) CPU_SET(big_cores[i], &cores);
  if (sched_setaffinity(0, sizeof cores, &cores)) give_up("its big cores cannot be used");
}

static bool run(al_trace *trace) {
  const unsigned char *next = given;
  for (const region *each = inputs; each->bytes; next += each++->bytes)
    memcpy(memory + each->offset, next, each->bytes);
  uintptr_t buffers[COUNT(buffer_offsets)];
  for (size_t i = 0; i < COUNT(buffers); i++) buffers[i] = (uintptr_t)memory + buffer_offsets[i];
  al_error error = {0};
  if (!al_plan_run((al_plan *)(memory + PLAN_OFFSET), buffers, 0, STEPS, trace, false, &error))
    return true;
  answer(FAILED, sizeof error, &error, sizeof error);
  return false;
}

static void run_for_results(void) {
  if (!run(NULL)) return;
  answer(DONE, 0, NULL, 0);
  for (const region *each = results; each->bytes; each++)
    fwrite(memory + each->offset, 1, each->bytes, answers);
}

static void run_for_times(int64_t runs) {
  static al_span rings[THREADS][RING_SPANS], drained[THREADS * RING_SPANS];
  static _Alignas(al_trace) unsigned char room[sizeof(al_trace) + sizeof(al_span_ring[THREADS])];
  memset(rings, 0, sizeof rings);  // so that no page fault falls into a span
  al_trace *trace = memset(room, 0, sizeof room);
  trace->threads = THREADS, trace->capacity = RING_SPANS;
  for (int i = 0; i < THREADS; i++) trace->rings[i].spans = rings[i];
  for (int64_t done = 1; done <= runs; done++) {
    if (!run(trace)) return;
    if (done % RUNS_BETWEEN_DRAINS && done < runs) continue;
    const size_t count = al_trace_drain(trace, drained, COUNT(drained));
    answer(SPANS, (int64_t)count, drained, count * sizeof *drained);
  }
  answer(DONE, (int64_t)al_trace_dropped(trace), NULL, 0);
}

int main(int count, char **arguments) {
  if (count) unlink(arguments[0]);  // so that even a power cut leaves no file
  answers = fdopen(dup(STDOUT_FILENO), "w");
  dup2(STDERR_FILENO, STDOUT_FILENO);  // a custom operator may print
  pthread_t watcher;
  if (!answers || pthread_create(&watcher, NULL, end_with_the_connection, NULL))
    give_up("it cannot start a thread");
  keep_to_the_big_cores();
  answer(DONE, 0, NULL, 0);
  receive(al_exported_image, IMAGE_BYTES);
  const int status = model_init(memory);
  if (status == MODEL_WRONG_PROCESSOR) give_up("its processor lacks the plan's instructions");
  if (status) give_up("the plan does not load");
  answer(DONE, 0, NULL, 0);
  for (;;) {
    struct {
      int64_t runs, has_inputs;
    } request;
    receive(&request, sizeof request);
    if (request.has_inputs) receive(given, GIVEN_BYTES);
    request.runs ? run_for_times(request.runs) : run_for_results();
  }
}
