#include "runtime/queues.h"

#include "runtime/trace.h"

// Queued work cannot be taken back, so this bounds how long a cancelled run goes on.
static const double MOST_QUEUED_WORK = 1 << 30;

al_status al_queues_switch(al_queues *queues, al_queue *queue, al_error *error) {
  if (queues->inside == queue) return AL_OK;
  if (queues->inside) queues->inside->leave(queues->inside);
  const al_status status = queue ? queue->enter(queue, error) : AL_OK;
  queues->inside = status ? NULL : queue;
  return status;
}

static bool is_busy(const al_queues *queues, const al_queue *queue) {
  for (int32_t i = 0; i < queues->busy_count; i++) {
    if (queues->busy[i] == queue) return true;
  }
  return false;
}

al_status al_queues_call(al_queues *queues, const al_hook *hook, const al_call *call,
                         al_error *error) {
  al_status status = AL_OK;
  if (hook->queue &&
      (queues->work > MOST_QUEUED_WORK || queues->busy_count == AL_MAX_BUSY_QUEUES)) {
    status = al_queues_finish(queues, call->trace, call->step, error);
  }
  if (!status) status = al_queues_switch(queues, hook->queue, error);
  if (status) return status;
  if (hook->queue) {
    if (!is_busy(queues, hook->queue)) queues->busy[queues->busy_count++] = hook->queue;
    queues->work += hook->work;
  }
  return hook->run(hook->data, call, error);
}

al_status al_queues_finish(al_queues *queues, al_trace *trace, int32_t step, al_error *error) {
  if (!queues->busy_count) return AL_OK;
  const al_span span = {.start_ns = trace ? al_now_ns() : 0, .kind = AL_SPAN_WAIT, .step = step};
  al_status first_failure = AL_OK;
  while (queues->busy_count) {
    al_queue *queue = queues->busy[--queues->busy_count];
    al_error fault;
    al_status status = al_queues_switch(queues, queue, &fault);
    if (!status) status = queue->finish(queue, trace, &fault);
    if (status && !first_failure) {
      first_failure = status;
      *error = fault;
    }
  }
  queues->work = 0;
  if (trace) al_trace_record(trace, span);
  return first_failure;
}
